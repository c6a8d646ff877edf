// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/filter.h"

static void list_fields(const struct filter *filter, struct filter_fields *out)
{
	if (filter->kind == EXPR_COMPARE) {
		out->items[out->count++] = filter;
		return;
	}
	list_fields(filter->left, out);
	list_fields(filter->right, out);
}

struct filter_fields filter_fields(const struct filter *filter)
{
	struct filter_fields fields = { 0 };

	list_fields(filter, &fields);
	return fields;
}

static void add_comparison(struct buffer *out, const struct filter *filter, unsigned field)
{
	static const char *const operators[] = {
		[COMPARE_EQUAL] = "==",	     [COMPARE_UNEQUAL] = "!=",
		[COMPARE_LESS] = "<",	     [COMPARE_NOT_LESS] = ">=",
		[COMPARE_GREATER] = ">",     [COMPARE_NOT_GREATER] = "<=",
		[COMPARE_SHARES_BITS] = "&", [COMPARE_SHARES_NONE] = "&",
	};

	buffer_format(out, "%s(c%u %s ", filter->comparison == COMPARE_SHARES_NONE ? "!" : "",
		      field, operators[filter->comparison]);
	if (filter->is_signed)
		buffer_signed(out, (int64_t)filter->constant);
	else
		buffer_unsigned(out, filter->constant);
	buffer_char(out, ')');
}

static void add_text(struct buffer *out, const struct filter *filter, unsigned *next_field)
{
	if (filter->kind == EXPR_COMPARE) {
		add_comparison(out, filter, (*next_field)++);
		return;
	}
	buffer_char(out, '(');
	add_text(out, filter->left, next_field);
	buffer_text(out, filter->kind == EXPR_OR ? " || " : " && ");
	add_text(out, filter->right, next_field);
	buffer_char(out, ')');
}

void filter_add_text(struct buffer *out, const struct filter *filter)
{
	add_text(out, filter, &(unsigned){ 0 });
}

bool filter_equal(const struct filter *a, const struct filter *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && a->comparison == b->comparison && a->size == b->size &&
	       a->is_signed == b->is_signed && a->constant == b->constant &&
	       filter_equal(a->left, b->left) && filter_equal(a->right, b->right);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_types.h"

#include "base/text.h"
#include "values/annotation.h"
#include "values/library_types.h"

bool c_types_is_wide(const struct type *type)
{
	return (type->kind == TYPE_INTEGER || type->kind == TYPE_CHAR) &&
	       (type->size == 2 || type->size == 4) &&
	       text_in_list(type->name ?: "", "wchar_t char16_t char32_t");
}

static struct decoder compile_wide(struct value_walk *walk, const struct lvalue *value)
{
	struct lvalue first = lvalue_pointee(value, 0, type_target(value->type));
	struct decoder address = compile_scalar(walk, value);

	if (address.kind == DECODER_MISSING || first.location.pieces[0].kind == PIECE_MISSING)
		return address;
	return compile_text(walk, &first, UINT64_MAX, (struct decoder){ .pointer = address.bytes });
}

/* Wide characters that --proto or a cast declares are text without --pretty too. */
static bool compile(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	const struct type *type = value->type;
	bool is_wanted = walk->compiler->is_pretty || !type->is_from_file;
	struct lvalue first = *value;

	first.type = type->target;
	if (type->annotation)
		*out = type->annotation->compile(walk, value);
	else if (is_wanted && type->kind == TYPE_POINTER && !type->is_reference &&
		 c_types_is_wide(type_target(type)))
		*out = compile_wide(walk, value);
	else if (is_wanted && type->kind == TYPE_ARRAY && type->count && !value->count &&
		 c_types_is_wide(first.type))
		*out = compile_text(walk, &first, type->count, (struct decoder){ 0 });
	else
		return false;
	return true;
}

const struct library_types c_types = { .compile = compile };

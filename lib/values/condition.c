// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition.h"

#include <math.h>

#include "base/vector.h"
#include "values/computed.h"

static const struct value *value_of(const struct condition_operand *operand, struct values at_entry,
				    struct values at_exit)
{
	static const struct value unavailable = { .kind = VALUE_UNAVAILABLE };
	struct values values = operand->source == OPERAND_ENTRY ? at_entry : at_exit;

	if (operand->source == OPERAND_LITERAL)
		return &operand->literal;
	return operand->index < values.count ? &values.items[operand->index] : &unavailable;
}

static bool order_holds(enum comparison comparison, int order)
{
	switch (comparison) {
	case COMPARE_EQUAL:
		return order == 0;
	case COMPARE_LESS:
		return order < 0;
	case COMPARE_NOT_LESS:
		return order >= 0;
	case COMPARE_GREATER:
		return order > 0;
	case COMPARE_NOT_GREATER:
		return order <= 0;
	default:
		return order != 0;
	}
}

static bool is_text(const struct value *value)
{
	return value->kind == VALUE_STRING || value->kind == VALUE_NAME;
}

/* Either may be NULL or nil, which is equal to no text. */
static enum verdict compare_texts(enum comparison comparison, const struct value *a,
				  const struct value *b)
{
	bool is_glob = comparison == COMPARE_MATCHES || comparison == COMPARE_DIFFERS;
	enum verdict alike = VERDICT_NO;

	if (is_text(a) && is_text(b))
		alike = is_glob ? strings_match(a, b) : strings_equal(a, b);
	if (alike == VERDICT_OPEN || comparison == COMPARE_MATCHES || comparison == COMPARE_EQUAL)
		return alike;
	return verdict_of(alike == VERDICT_NO);
}

static bool compare_numbers(enum comparison comparison, const struct value *a,
			    const struct value *b)
{
	if (comparison == COMPARE_SHARES_BITS || comparison == COMPARE_SHARES_NONE)
		return !(computed_integer_of(a) & computed_integer_of(b)) ==
		       (comparison == COMPARE_SHARES_NONE);
	if (a->kind != VALUE_FLOAT && b->kind != VALUE_FLOAT)
		return order_holds(comparison,
				   ORDER(computed_integer_of(a), computed_integer_of(b)));
	if (isunordered(computed_real_of(a), computed_real_of(b)))
		return comparison == COMPARE_UNEQUAL;
	return order_holds(comparison, ORDER(computed_real_of(a), computed_real_of(b)));
}

/* The length of a string whose end was not read is more than it says. */
static enum verdict compare_lengths(enum comparison comparison, struct value a, struct value b)
{
	const struct value *cut = a.is_cut ? &a : &b, *other = a.is_cut ? &b : &a;

	if (other->is_cut || computed_real_of(other) > computed_real_of(cut) ||
	    comparison == COMPARE_SHARES_BITS || comparison == COMPARE_SHARES_NONE)
		return VERDICT_OPEN;
	a.integer += a.is_cut;
	b.integer += b.is_cut;
	return verdict_of(compare_numbers(comparison, &a, &b));
}

/* A variant is its name beside a name, and otherwise its only field. */
static struct value unwrapped(const struct value *value, const struct condition_operand *other)
{
	if (value->kind != VALUE_VARIANT || !value->parts.count)
		return *value;
	if (other->literal.kind == VALUE_NAME)
		return value_of_text(VALUE_NAME, value->parts.items->name);
	return value->is_tuple ? unwrapped(value->parts.items, other) : *value;
}

enum verdict condition_compare(enum comparison comparison, struct value a, struct value b)
{
	if (a.kind == VALUE_UNAVAILABLE || b.kind == VALUE_UNAVAILABLE)
		return VERDICT_NO;
	if ((is_text(&a) && is_text(&b)) || comparison == COMPARE_MATCHES ||
	    comparison == COMPARE_DIFFERS)
		return compare_texts(comparison, &a, &b);
	if (a.kind == VALUE_NIL && b.kind == VALUE_NIL)
		return verdict_of(order_holds(comparison, 0));
	if (value_has_text(&a) || value_has_text(&b) || value_has_parts(&a) || value_has_parts(&b))
		return verdict_of(comparison == COMPARE_UNEQUAL);
	if (a.is_cut || b.is_cut)
		return compare_lengths(comparison, a, b);
	return verdict_of(compare_numbers(comparison, &a, &b));
}

static enum verdict judge(const struct condition *condition, struct values at_entry,
			  struct values at_exit)
{
	const struct condition_operand *operands = condition->operands;

	if (condition->kind == EXPR_COMPARE)
		return condition_compare(
			condition->comparison,
			unwrapped(value_of(&operands[0], at_entry, at_exit), &operands[1]),
			unwrapped(value_of(&operands[1], at_entry, at_exit), &operands[0]));

	enum verdict decisive = verdict_of(condition->kind == EXPR_OR);
	enum verdict left = judge(condition->left, at_entry, at_exit);

	if (left == decisive)
		return left;

	enum verdict right = judge(condition->right, at_entry, at_exit);

	return right == decisive || right == VERDICT_OPEN ? right : left;
}

bool condition_passes(const struct condition *condition, struct values at_entry,
		      struct values at_exit)
{
	enum verdict verdict = condition ? judge(condition, at_entry, at_exit) : VERDICT_YES;

	if (verdict == VERDICT_OPEN && condition->warning && condition->warning->reporter)
		report(TAKE(condition->warning->reporter), REPORT_WARNING,
		       "--if drops calls whose string is cut too short to judge (raise -s)");
	return verdict == VERDICT_YES;
}

const struct condition *condition_with_warning(const struct condition *condition,
					       struct cut_warning *warning, struct arena *arena)
{
	if (!condition)
		return NULL;

	struct condition *copy = arena_alloc(arena, sizeof(*copy));

	*copy = *condition;
	copy->warning = warning;
	return copy;
}

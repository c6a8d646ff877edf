// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/saved_compare.h"

#include "base/text.h"
#include "values/builtin.h"
#include "values/condition.h"
#include "values/saved_parts.h"
#include "values/saved_times.h"

struct value saved_literal(const struct expr *expr)
{
	if (expr->kind == EXPR_REAL)
		return (struct value){ .kind = VALUE_FLOAT, .real = expr->real };
	if (expr->kind == EXPR_STRING)
		return (struct value){ .kind = VALUE_STRING,
				       .text = { expr->text, (size_t)expr->integer } };
	return (struct value){ .kind = VALUE_SIGNED, .integer = expr->integer };
}

static bool is_glob(enum comparison comparison)
{
	return comparison == COMPARE_MATCHES || comparison == COMPARE_DIFFERS;
}

static bool is_number(const struct value *value)
{
	return saved_is_integer(value) || value->kind == VALUE_POINTER ||
	       value->kind == VALUE_FLOAT;
}

static bool is_character(const struct expr *expr)
{
	return expr->kind == EXPR_INTEGER && expr->text;
}

static bool is_null(const struct value *value)
{
	return value->kind == VALUE_NIL || (value->kind == VALUE_POINTER && !value->integer);
}

static void set_integer(struct saved_side *side, __int128 integer)
{
	side->value = (struct value){ .kind = VALUE_SIGNED, .integer = integer };
	side->is_name = false;
}

/* The numbers of errors are known without the program. */
static void settle_errno(struct saved_side *side, struct saved_side *other)
{
	__int128 number;

	if (side->expr->kind != EXPR_NAME || !text_equal(side->expr->text, "errno"))
		return;
	if (other->value.kind == VALUE_NAME && saved_errno_number(other->value.text.bytes, &number))
		set_integer(other, number);
	if (side->value.kind == VALUE_NAME && is_number(&other->value) &&
	    saved_errno_number(side->value.text.bytes, &number))
		set_integer(side, number);
}

static bool is_go_interface(const struct value *value)
{
	return value->kind == VALUE_STRUCT && value->parts.count == 2 &&
	       text_in_list(value->parts.items[0].name, "tab _type") &&
	       text_equal(value->parts.items[1].name, "data");
}

/* --pretty shows a pointer to a global as &name, and a Go error without a message by its type. */
static enum verdict is_present(const struct value *value)
{
	if (is_go_interface(value))
		return is_present(value->parts.items);
	if (value->kind == VALUE_NAME && text_equal(value->text.bytes, "None"))
		return VERDICT_NO;
	if (value->kind == VALUE_NAME)
		return *value->text.bytes == '&' || *value->text.bytes == '*' ? VERDICT_YES
									      : VERDICT_OPEN;
	if (value->kind == VALUE_UNAVAILABLE ||
	    (value->kind == VALUE_ARRAY && !value->parts.count) || value->kind == VALUE_STRUCT)
		return VERDICT_OPEN;
	return verdict_of(!is_null(value));
}

static void settle_nil(enum comparison comparison, struct saved_side *side,
		       const struct saved_side *other)
{
	bool is_zero = other->expr->kind == EXPR_INTEGER && !other->expr->integer &&
		       !is_character(other->expr) && side->value.kind == VALUE_STRING;

	if (comparison_is_equality(comparison) && (other->expr->kind == EXPR_NIL || is_zero) &&
	    !is_number(&side->value) && is_present(&side->value) != VERDICT_OPEN)
		set_integer(side, is_present(&side->value) == VERDICT_YES);
}

/* Single quotes make strings too, so 'a' is a string where it meets one. */
static void settle_character(enum comparison comparison, const struct saved_side *side,
			     struct saved_side *literal)
{
	if (is_character(literal->expr) && *literal->expr->text &&
	    (is_glob(comparison) || side->value.kind == VALUE_STRING ||
	     side->value.kind == VALUE_POINTER))
		literal->value = value_of_text(VALUE_STRING, literal->expr->text);
}

/* 0 if it is signed, or if that is not known. */
static unsigned unsigned_bits(const struct saved_side *side)
{
	const struct type *type =
		side->expr->kind == EXPR_TYPED ? builtin_type(side->expr->text) : NULL;

	if (type && type->kind == TYPE_INTEGER)
		return type->is_signed ? 0 : 8 * type->size;
	return side->value.kind == VALUE_POINTER || (side->value.kind == VALUE_UNSIGNED &&
						     side->value.integer > INT64_MAX)
		       ? 64
		       : 0;
}

/* As side_settle_number() does by the type. Returns why it cannot be done, or NULL. */
static const char *settle_number(enum comparison comparison, const struct saved_side *side,
				 struct saved_side *literal)
{
	const struct value *value = &side->value;
	__int128 *number = &literal->value.integer;

	if (literal->expr->kind != EXPR_INTEGER || literal->value.kind != VALUE_SIGNED ||
	    expr_is_literal(side->expr) || !is_number(value) || value->kind == VALUE_FLOAT)
		return NULL;
	if (*number < 0 && unsigned_bits(side))
		*number += (__int128)1 << unsigned_bits(side);
	else if (*number < 0 && value->kind == VALUE_UNSIGNED && side->expr->kind != EXPR_TYPED &&
		 value->integer == *number + ((__int128)1 << 32))
		return "its width was not saved (give its type, as in ret:u32)";
	else if (value->integer < 0 && *number > INT8_MAX && *number <= UINT8_MAX &&
		 value->kind == VALUE_CHAR &&
		 (is_character(literal->expr) || comparison_is_equality(comparison)))
		*number -= UINT8_MAX + 1;
	else if (value->kind == VALUE_REGISTER && comparison_is_equality(comparison) &&
		 *number > INT64_MAX && *number <= UINT64_MAX)
		*number = (int64_t)*number;
	return NULL;
}

static bool may_be_minutes(const struct expr *expr)
{
	return expr->kind == EXPR_INTEGER && expr->real;
}

static const char *settle_time(struct saved_side *side, struct saved_side *other)
{
	const struct expr *literal = other->expr;

	if (expr_is_literal(side->expr))
		return NULL;
	if (!expr_is_literal(literal)) {
		struct value a = side->value, b = other->value;

		if (saved_times_convert(&a) && saved_times_convert(&b)) {
			side->value = a;
			other->value = b;
		}
		return NULL;
	}
	if (literal->kind == EXPR_STRING || literal->kind == EXPR_NIL)
		return NULL;
	if (!saved_times_convert(&side->value)) {
		if (may_be_minutes(literal))
			return "it is not known if m means minutes here (write M, or a plain number)";
		return literal->kind == EXPR_TIME
			       ? "its unit of time was not saved (compare it with a number)"
			       : NULL;
	}
	if (may_be_minutes(literal))
		set_integer(other, (__int128)literal->real);
	else if (literal->kind == EXPR_REAL || (literal->kind == EXPR_INTEGER && literal->integer))
		return "a time needs a unit, as in 500ms";
	return NULL;
}

static const char *settle(enum comparison comparison, struct saved_side *side,
			  struct saved_side *other)
{
	settle_errno(side, other);
	if (other->is_name && side->value.kind == VALUE_VARIANT)
		side->value = value_of_text(VALUE_NAME, side->value.parts.items->name);
	settle_nil(comparison, side, other);
	settle_character(comparison, side, other);
	return settle_time(side, other) ?: settle_number(comparison, side, other);
}

static const char *check_text(enum comparison comparison, const struct value *other)
{
	if (!comparison_is_equality(comparison) && !is_glob(comparison))
		return "strings are compared by ==, !=, ~ and !~";
	if (other->kind == VALUE_STRING || other->kind == VALUE_NAME || is_null(other))
		return NULL;
	return other->kind == VALUE_POINTER || other->kind == VALUE_REGISTER
		       ? TARGET_NOT_SAVED
		       : "only one of the two was saved as a string";
}

/* Returns why values of these kinds decide nothing, or NULL. */
static const char *check_kinds(enum comparison comparison, const struct saved_side *left,
			       const struct saved_side *right)
{
	const struct value *a = &left->value, *b = &right->value;
	bool tests_bits = comparison == COMPARE_SHARES_BITS || comparison == COMPARE_SHARES_NONE;

	if (a->kind == VALUE_STRING || b->kind == VALUE_STRING)
		return check_text(comparison, a->kind == VALUE_STRING ? b : a);
	if (is_glob(comparison))
		return "it was not saved as a string";
	if (a->kind == VALUE_NAME || b->kind == VALUE_NAME)
		return comparison_is_equality(comparison) && (right->is_name || a->kind == b->kind)
			       ? NULL
			       : NUMBER_NOT_SAVED;
	if (value_has_parts(a) || value_has_parts(b))
		return "it was not saved as a number";
	if (tests_bits && (a->kind == VALUE_FLOAT || b->kind == VALUE_FLOAT))
		return "& takes whole numbers";
	return NULL;
}

/* A count may have left a string without the zero that a glob needs. */
static void end_text(struct value *value, struct arena *arena)
{
	if (value->kind == VALUE_STRING && value->text.bytes[value->text.length])
		value->text.bytes = arena_copy(arena, value->text.bytes, value->text.length);
}

enum verdict saved_compare(enum comparison comparison, struct saved_side left,
			   struct saved_side right, struct saved_value *why)
{
	AUTO(arena_free) struct arena arena = { 0 };
	const char *reason = settle(comparison, &left, &right) ?: settle(comparison, &right, &left);

	if ((reason = reason ?: check_kinds(comparison, &left, &right))) {
		*why = saved_lacking(SAVED_NOT_HELD, reason);
		return VERDICT_OPEN;
	}
	end_text(&left.value, &arena);
	end_text(&right.value, &arena);

	enum verdict verdict = condition_compare(comparison, left.value, right.value);

	if (verdict == VERDICT_OPEN)
		*why = saved_lacking(SAVED_FOUND, "it was cut too short to judge");
	return verdict;
}

bool saved_compare_doubts_sign(enum comparison comparison, const struct saved_side *side,
			       const struct saved_side *other)
{
	if (side->value.kind != VALUE_REGISTER || side->expr->kind == EXPR_TYPED ||
	    side->value.integer <= INT32_MAX || side->value.integer > UINT32_MAX ||
	    comparison == COMPARE_SHARES_BITS || comparison == COMPARE_SHARES_NONE)
		return false;
	return !comparison_is_equality(comparison) ||
	       (other->expr->kind == EXPR_INTEGER && other->expr->integer < 0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition_side.h"

#include "base/text.h"
#include "values/byte_strings.h"
#include "values/condition_library.h"
#include "values/cxx_types.h"
#include "values/resolve.h"
#include "values/time_values.h"
#include "values/variant_values.h"

static bool resolve_side(const struct condition_compiler *context, struct side *side)
{
	const struct expr *expr = side->expr;

	side->is_literal = expr_is_literal(expr);
	if (expr->kind == EXPR_INTEGER || expr->kind == EXPR_TIME || expr->kind == EXPR_NIL)
		side->literal = (struct value){ .kind = VALUE_SIGNED, .integer = expr->integer };
	if (expr->kind == EXPR_REAL)
		side->literal = (struct value){ .kind = VALUE_FLOAT, .real = expr->real };
	if (expr->kind == EXPR_STRING)
		side->literal = (struct value){ .kind = VALUE_STRING,
						.text = { expr->text, (size_t)expr->integer } };
	if (side->is_literal)
		return true;
	if (!resolve_operand(context->request, context->scope, expr, &side->value,
			     &side->is_at_exit, context->err))
		return false;
	resolve_borrow_type(context->request, context->scope, expr, true, &side->value);
	lvalue_follow_reference(&side->value);
	return true;
}

static bool set_number(struct side *side, __int128 number)
{
	side->is_literal = true;
	side->literal = (struct value){ .kind = VALUE_SIGNED, .integer = number };
	return true;
}

static bool resolve_enumerator(const struct side *other, struct side *side)
{
	const struct type *type = other->value.type;
	const struct enumerator *enumerator =
		lvalue_enumerator(&other->value, expr_last_name(side->expr));

	if (!enumerator)
		return false;

	unsigned unused = 64 - 8 * type->size;

	return set_number(side, type->is_signed ? (int64_t)(enumerator->bits << unused) >> unused
						: (__int128)enumerator->bits);
}

static bool fail_name(const struct condition_compiler *context, const struct side *left,
		      const struct side *right)
{
	const struct type *type = left->value.type;
	const char *kind = type->kind == TYPE_ENUM ? "enumerator" : "variant";
	AUTO(known_names_free) struct known_names known = { 0 };

	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++)
		known_names_add(&known, type->enumerators[i].name);
	variant_values_list(type, &known);
	if (type_has_members(type))
		condition_library_names(context, &left->value, NULL, &known);
	if (!known.count && type->kind != TYPE_ENUM)
		return false;
	error_set(context->err, 0, "there is no variable or %s '%s' (%ss: %s)", kind,
		  right->expr->text, kind, known_names_text(&known));
	return resolve_fail_at(right->expr->column, context->err);
}

/* A smart pointer is compared as its address, and beside nil an optional as whether it is there. */
static bool settle_wrapper(const struct condition_compiler *context, const struct side *other,
			   struct side *side)
{
	if (side->is_literal || type_is_scalar(side->value.type) ||
	    (!side_is_text(other) && cxx_types_address(&side->value)) ||
	    other->expr->kind != EXPR_NIL)
		return true;
	return condition_library_presence(context, &side->value) || side_is_text(side) ||
	       fail(context->err, "%s is neither a number nor ever nil",
		    side->value.type->name ?: "the value");
}

static bool resolve_name(const struct condition_compiler *context, struct side *left,
			 struct side *right)
{
	static const struct expr nil = { .kind = EXPR_NIL };
	const char *name = expr_last_name(right->expr);

	if (resolve_enumerator(left, right))
		return true;
	if (variant_values_test(&left->value, name, context->entry->arena))
		return right->is_name = set_number(right, true);
	if (type_has_members(left->value.type) && text_equal(name, "nullopt"))
		right->expr = &nil;
	if (right->expr != &nil && type_has_members(left->value.type) &&
	    condition_library_names(context, &left->value, name, NULL)) {
		right->is_literal = right->is_name = true;
		right->literal = value_of_text(VALUE_NAME, name);
		return true;
	}
	return resolve_side(context, right) || fail_name(context, left, right);
}

bool side_resolve_both(const struct condition_compiler *context, struct side *left,
		       struct side *right)
{
	if (!resolve_side(context, left))
		return false;

	bool may_be_name = !left->is_literal && right->expr->kind == EXPR_NAME &&
			   !resolve_is_result(context->scope, right->expr);

	if (!(may_be_name ? resolve_name(context, left, right) : resolve_side(context, right)))
		return false;
	return settle_wrapper(context, right, left) && settle_wrapper(context, left, right);
}

bool side_is_text(const struct side *side)
{
	if (side->is_literal)
		return side->literal.kind == VALUE_STRING;
	return side->value.type->sequence.is_text || side->value.type->kind == TYPE_ARRAY;
}

static bool is_character(const struct side *side)
{
	return side->expr->kind == EXPR_INTEGER && side->expr->text;
}

/* A word or a pointer that is compared with several bytes is the address of a string. */
static bool takes_string(const struct condition_compiler *context, struct lvalue value,
			 const char *character)
{
	const struct type *type = value.type;

	if (type->kind == TYPE_POINTER && type_target(type)->size == 1)
		return true;
	return byte_strings_retype(&value, context->entry->arena) ||
	       cxx_types_as_text(&value, context->entry->arena) ||
	       (character[1] &&
		(type->size == 1 || type->kind == TYPE_POINTER || type->kind == TYPE_WORD));
}

/* Single quotes make strings too, so 'a' is a string where it meets one. */
void side_settle_character(const struct condition_compiler *context, const struct side *other,
			   struct side *side, bool is_glob)
{
	const char *text = side->expr->text;

	if (is_character(side) && *text &&
	    (is_glob || side_is_text(other) ||
	     (!other->is_literal && takes_string(context, other->value, text))))
		side->literal =
			(struct value){ .kind = VALUE_STRING, .text = { text, strlen(text) } };
}

/* As in C, -1 is the largest of an unsigned type or a pointer, in every comparison. */
static void wrap_negative(const struct side *other, struct side *side)
{
	const struct type *type = other->value.type;

	if (side->is_literal && side->literal.kind == VALUE_SIGNED && side->literal.integer < 0 &&
	    !other->is_literal && !type->is_signed && type->size <= WORD &&
	    (type->kind == TYPE_INTEGER || type->kind == TYPE_POINTER))
		side->literal.integer += (__int128)1 << 8 * type->size;
}

/* 0xe9 is that byte of a char whatever its sign, and 0xffffffffffffffff that word. */
static void wrap_positive(const struct side *other, struct side *side, bool is_equality)
{
	if (!side->is_literal || side->literal.kind != VALUE_SIGNED || other->is_literal)
		return;

	const struct type *type = other->value.type;
	bool is_signed_byte = type->is_signed && type->size == 1;
	__int128 *number = &side->literal.integer;

	if (is_signed_byte && *number > INT8_MAX && *number <= UINT8_MAX &&
	    (is_character(side) || (is_equality && type->kind == TYPE_CHAR)))
		*number -= UINT8_MAX + 1;
	else if (type->kind == TYPE_WORD && is_equality && *number > INT64_MAX &&
		 *number <= UINT64_MAX)
		*number = (int64_t)*number;
}

void side_settle_number(const struct side *other, struct side *side, bool is_equality)
{
	wrap_negative(other, side);
	wrap_positive(other, side, is_equality);
}

static bool is_time_literal(const struct side *side)
{
	return side->expr->kind == EXPR_TIME;
}

static bool settle_time(const struct condition_compiler *context, struct side *side,
			struct side *other)
{
	bool is_minutes = other->expr->kind == EXPR_INTEGER && other->expr->real;
	struct lvalue ns, other_ns;

	if (side->is_literal)
		return true;
	if (!time_values_ns(&side->value, context->entry->arena, &ns))
		return !is_time_literal(other) ||
		       fail(context->err, "%s is not a time, so its unit is not known",
			    side->value.type->name ?: "the value");
	if (is_minutes) {
		set_number(other, (__int128)other->expr->real);
	} else if (!other->is_literal) {
		if ((side->value.type->kind == TYPE_POINTER &&
		     other->value.type->kind == TYPE_POINTER) ||
		    !time_values_ns(&other->value, context->entry->arena, &other_ns))
			return true;
		other->value = other_ns;
	} else if (!is_time_literal(other)) {
		/* Text shows dur in microseconds, and JSON in nanoseconds. */
		if ((type_is_scalar(side->value.type) && side->value.type != &nanoseconds_type) ||
		    side_is_text(other))
			return true;
		if (other->literal.kind != VALUE_SIGNED || other->literal.integer)
			return fail(context->err, "a time needs a unit, as in 500ms");
	}
	side->value = ns;
	return true;
}

bool side_settle_times(const struct condition_compiler *context, struct side *left,
		       struct side *right)
{
	return settle_time(context, left, right) && settle_time(context, right, left);
}

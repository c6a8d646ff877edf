// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/bind.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/builtin.h"

enum {
	SHORTEST_TESTED_STRING = 256 /* -s is about what is shown */
};

struct binder {
	const struct scope *scope;
	struct compiler *entry;
	struct compiler *exit;
	struct error *err;
};

/* One side of a comparison. */
struct side {
	const struct expr *expr;
	bool is_literal;
	struct value literal;
	struct lvalue value;
};

static bool resolve_side(const struct binder *binder, struct side *side)
{
	const struct expr *expr = side->expr;

	side->is_literal = expr_is_literal(expr);
	if (expr->kind == EXPR_INTEGER)
		side->literal = (struct value){ .kind = VALUE_SIGNED, .integer = expr->integer };
	if (expr->kind == EXPR_REAL)
		side->literal = (struct value){ .kind = VALUE_FLOAT, .real = expr->real };
	if (expr->kind == EXPR_STRING)
		side->literal = (struct value){ .kind = VALUE_STRING,
						.text = { expr->text, (size_t)expr->integer } };
	if (side->is_literal)
		return true;
	if (!lvalue_resolve(binder->scope, expr, binder->entry->arena, &side->value, binder->err))
		return false;
	if (side->value.type->is_reference)
		side->value = lvalue_pointee(&side->value, 0, type_target(side->value.type));
	return true;
}

static bool may_be_enumerator(const struct side *other, const struct side *side)
{
	return !other->is_literal && other->value.type->kind == TYPE_ENUM &&
	       side->expr->kind == EXPR_NAME;
}

static bool resolve_enumerator(const struct side *other, struct side *side)
{
	const struct type *type = other->value.type;
	const char *colon = strrchr(side->expr->text, ':');
	unsigned unused = 64 - 8 * type->size;

	for (size_t i = 0; i < type->count; i++) {
		uint64_t bits = type->enumerators[i].bits;

		if (!text_equal(type->enumerators[i].name, colon ? colon + 1 : side->expr->text))
			continue;
		side->is_literal = true;
		side->literal = (struct value){ .kind = VALUE_SIGNED, .integer = bits };
		if (type->is_signed)
			side->literal.integer = (int64_t)(bits << unused) >> unused;
		return true;
	}
	return false;
}

static bool resolve_right(const struct binder *binder, const struct side *left, struct side *right)
{
	if (!may_be_enumerator(left, right) || lvalue_is_result(binder->scope, right->expr))
		return resolve_side(binder, right);
	return resolve_enumerator(left, right) || resolve_side(binder, right) ||
	       lvalue_fail_enumerator(left->value.type, right->expr->text, binder->err);
}

static bool is_text(const struct side *side)
{
	if (side->is_literal)
		return side->literal.kind == VALUE_STRING;
	return side->value.type->sequence.is_text || side->value.type->kind == TYPE_ARRAY;
}

static bool is_real(const struct side *side)
{
	return side->is_literal ? side->literal.kind == VALUE_FLOAT
				: side->value.type->kind == TYPE_FLOAT;
}

static struct reading read_as_text(struct compiler *compiler, struct lvalue *value, size_t least)
{
	size_t limit = compiler->string_limit;

	if (value->type->size == WORD && !type_has_members(value->type) &&
	    value->type->kind != TYPE_ARRAY && value->type->kind != TYPE_FLOAT &&
	    !(value->type->kind == TYPE_POINTER && type_target(value->type)->size > 1))
		value->type = builtin_type("str");
	else if (value->type->kind == TYPE_POINTER)
		*value = lvalue_pointee(value, 0, type_target(value->type));
	compiler->string_limit = MAX(limit, least);

	struct reading reading = compile_value(compiler, value);

	compiler->string_limit = limit;
	return reading;
}

static bool bind_side(const struct binder *binder, struct side *side, size_t text_length,
		      struct test_operand *out)
{
	bool is_result = lvalue_is_result(binder->scope, side->expr);
	struct compiler *compiler = is_result ? binder->exit : binder->entry;
	struct reading reading = { .kind = READING_STRUCT };

	*out = (struct test_operand){ .literal = side->literal };
	if (side->is_literal)
		return is_text(side) == !!text_length ||
		       fail(binder->err, "a string cannot be compared with a number");
	if (text_length)
		reading = read_as_text(compiler, &side->value, text_length);
	else if (side->value.type->kind >= TYPE_WORD && side->value.type->kind <= TYPE_POINTER)
		reading = compile_number(compiler, &side->value);
	if (reading.kind == READING_MISSING)
		return fail(binder->err, "the value is unavailable (%s)", reading.reason);
	if (reading.kind != (text_length ? READING_TEXT : READING_SCALAR))
		return fail(binder->err, "the value is not a %s",
			    text_length ? "string" : "number");
	out->source = is_result ? OPERAND_EXIT : OPERAND_ENTRY;
	out->index = compiler->tested.count;
	vector_push(&compiler->tested, reading);
	return true;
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

static bool bind_comparison(const struct binder *binder, const struct expr *expr, struct test *out)
{
	struct side left = { .expr = expr->left }, right = { .expr = expr->right };
	enum comparison comparison = expr->comparison;
	bool is_equality = comparison <= COMPARE_UNEQUAL;
	bool is_glob = comparison == COMPARE_MATCHES || comparison == COMPARE_DIFFERS;
	size_t text_length = 0;

	if (!resolve_side(binder, &left) || !resolve_right(binder, &left, &right))
		return false;
	if (is_glob || is_text(&left) || is_text(&right))
		text_length =
			MAX(SHORTEST_TESTED_STRING,
			    (size_t)(expr->right->kind == EXPR_STRING ? expr->right->integer : 0));
	if (text_length && !is_equality && !is_glob)
		return fail(binder->err, "strings are compared by ==, !=, ~ and !~");
	if (comparison == COMPARE_SHARES_BITS && (is_real(&left) || is_real(&right)))
		return fail(binder->err, "& takes whole numbers");
	wrap_negative(&left, &right);
	wrap_negative(&right, &left);
	return bind_side(binder, &left, text_length, &out->operands[0]) &&
	       bind_side(binder, &right, text_length, &out->operands[1]);
}

static bool bind(const struct binder *binder, const struct expr *expr, bool is_negated,
		 const struct test **out)
{
	if (expr->kind == EXPR_NOT)
		return bind(binder, expr->left, !is_negated, out);

	struct test *test = arena_alloc(binder->entry->arena, sizeof(*test));

	*out = test;
	if (expr->kind == EXPR_COMPARE) {
		test->kind = EXPR_COMPARE;
		test->comparison =
			is_negated ? comparison_negated(expr->comparison) : expr->comparison;
		return bind_comparison(binder, expr, test);
	}
	test->kind = (expr->kind == EXPR_AND) != is_negated ? EXPR_AND : EXPR_OR;
	return bind(binder, expr->left, is_negated, &test->left) &&
	       bind(binder, expr->right, is_negated, &test->right);
}

bool bind_condition(const struct scope *scope, const struct expr *condition, struct compiler *entry,
		    struct compiler *exit, const struct test **out, struct error *err)
{
	return bind(&(struct binder){ scope, entry, exit, err }, condition, false, out);
}

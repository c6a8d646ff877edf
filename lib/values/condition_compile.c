// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition_compile.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/builtin.h"
#include "values/byte_strings.h"

enum {
	MIN_TESTED_STRING = 256 /* -s is about what is shown */
};

/* One side of a comparison. */
struct side {
	const struct expr *expr;
	bool is_literal;
	struct value literal;
	struct lvalue value;
};

/* -a ret:s32 says what ret is, here too. With a NAME= it makes another value. */
static void borrow_type(const struct condition_compiler *context, struct side *side)
{
	vector_each(requested, &context->request->exprs) {
		const struct expr *cast = requested->expr;
		struct lvalue typed;
		struct error unused;

		if (requested_expr_is_unnamed(requested) && cast->kind == EXPR_CAST &&
		    !cast->integer && !cast->right && expr_equal(cast->left, side->expr) &&
		    lvalue_resolve(context->scope, cast, context->entry->arena, &typed, &unused)) {
			side->value = typed;
			requested->gives_type = true;
			return;
		}
	}
}

static bool resolve_side(const struct condition_compiler *context, struct side *side)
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
	if (!lvalue_resolve(context->scope, expr, context->entry->arena, &side->value,
			    context->err))
		return false;
	if (lvalue_is_untyped(&side->value))
		borrow_type(context, side);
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

static bool resolve_right(const struct condition_compiler *context, const struct side *left,
			  struct side *right)
{
	if (!may_be_enumerator(left, right) || lvalue_is_result(context->scope, right->expr))
		return resolve_side(context, right);
	return resolve_enumerator(left, right) || resolve_side(context, right) ||
	       lvalue_fail_enumerator(left->value.type, right->expr->text, context->err);
}

static bool is_text(const struct side *side)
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
	       (character[1] &&
		(type->size == 1 || type->kind == TYPE_POINTER || type->kind == TYPE_WORD));
}

/* Single quotes make strings too, so 'a' is a string where it meets one. */
static void settle_character(const struct condition_compiler *context, const struct side *other,
			     struct side *side, bool is_glob)
{
	const char *text = side->expr->text;

	if (is_character(side) && *text &&
	    (is_glob || is_text(other) ||
	     (!other->is_literal && takes_string(context, other->value, text))))
		side->literal =
			(struct value){ .kind = VALUE_STRING, .text = { text, strlen(text) } };
}

static bool is_real(const struct side *side)
{
	return side->is_literal ? side->literal.kind == VALUE_FLOAT
				: side->value.type->kind == TYPE_FLOAT;
}

static struct decoder compile_as_text(struct compiler *compiler, struct lvalue *value, size_t least)
{
	size_t limit = compiler->string_limit;

	if (value->type->size == WORD && !type_has_members(value->type) &&
	    value->type->kind != TYPE_ARRAY && value->type->kind != TYPE_FLOAT &&
	    !(value->type->kind == TYPE_POINTER && type_target(value->type)->size > 1))
		value->type = builtin_type("str");
	else if (value->type->kind == TYPE_POINTER)
		*value = lvalue_pointee(value, 0, type_target(value->type));
	compiler->string_limit = MAX(limit, least);

	struct decoder decoder = compile_value(compiler, value);

	compiler->string_limit = limit;
	return decoder;
}

static bool compile_side(const struct condition_compiler *context, struct side *side,
			 size_t text_length, struct condition_operand *out)
{
	bool is_result = lvalue_is_tested_at_exit(context->scope, side->expr);
	struct compiler *compiler = is_result ? context->exit : context->entry;
	struct decoder decoder = { .kind = DECODER_STRUCT };

	*out = (struct condition_operand){ .literal = side->literal };
	if (side->is_literal)
		return is_text(side) == !!text_length ||
		       fail(context->err, "a string cannot be compared with a number");
	if (text_length && !byte_strings_retype(&side->value, compiler->arena) &&
	    !byte_strings_check_c_string(side->value.type, context->err))
		return false;
	if (text_length)
		decoder = compile_as_text(compiler, &side->value, text_length);
	else if (type_is_scalar(side->value.type))
		decoder = compile_number(compiler, &side->value);
	if (decoder.kind == DECODER_MISSING)
		return fail(context->err, "the value is unavailable (%s)", decoder.reason);
	if (decoder.kind != (text_length ? DECODER_TEXT : DECODER_SCALAR))
		return fail(context->err, "the value is not a %s",
			    text_length ? "string" : "number");
	out->source = is_result ? OPERAND_EXIT : OPERAND_ENTRY;
	out->index = compiler->tested.count;
	vector_push(&compiler->tested, decoder);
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

static bool tests_equality(enum comparison comparison)
{
	return comparison == COMPARE_EQUAL || comparison == COMPARE_UNEQUAL;
}

static bool tests_order(enum comparison comparison)
{
	return comparison == COMPARE_LESS || comparison == COMPARE_NOT_LESS ||
	       comparison == COMPARE_GREATER || comparison == COMPARE_NOT_GREATER;
}

/* An int of -1 leaves 0xffffffff in its register. */
static bool needs_sign(const struct side *side, const struct side *other,
		       enum comparison comparison)
{
	if (side->is_literal || !lvalue_is_untyped(&side->value))
		return false;
	if (!tests_equality(comparison))
		return tests_order(comparison);
	return other->expr->kind == EXPR_INTEGER && other->expr->integer < 0;
}

static bool compile_comparison(struct condition_compiler *context, const struct expr *expr,
			       struct condition *out)
{
	struct side left = { .expr = expr->left }, right = { .expr = expr->right };
	enum comparison comparison = expr->comparison;
	bool is_equality = tests_equality(comparison);
	bool is_glob = comparison == COMPARE_MATCHES || comparison == COMPARE_DIFFERS;
	size_t text_length = 0;

	if (!resolve_side(context, &left) || !resolve_right(context, &left, &right))
		return false;
	settle_character(context, &left, &right, is_glob);
	settle_character(context, &right, &left, is_glob);
	if (is_glob || is_text(&left) || is_text(&right))
		text_length =
			MAX(MIN_TESTED_STRING,
			    (size_t)(expr->right->kind == EXPR_STRING ? expr->right->integer : 0));
	if (text_length && !is_equality && !is_glob)
		return fail(context->err, "strings are compared by ==, !=, ~ and !~");
	if (comparison == COMPARE_SHARES_BITS && (is_real(&left) || is_real(&right)))
		return fail(context->err, "& takes whole numbers");
	wrap_negative(&left, &right);
	wrap_negative(&right, &left);
	wrap_positive(&left, &right, is_equality);
	wrap_positive(&right, &left, is_equality);
	context->doubts_sign |=
		needs_sign(&left, &right, comparison) || needs_sign(&right, &left, comparison);
	return compile_side(context, &left, text_length, &out->operands[0]) &&
	       compile_side(context, &right, text_length, &out->operands[1]);
}

static bool compile_node(struct condition_compiler *context, const struct expr *expr,
			 bool is_negated, const struct condition **out)
{
	if (expr->kind == EXPR_NOT)
		return compile_node(context, expr->left, !is_negated, out);

	struct condition *condition = arena_alloc(context->entry->arena, sizeof(*condition));

	*out = condition;
	if (expr->kind == EXPR_COMPARE) {
		condition->kind = EXPR_COMPARE;
		condition->comparison =
			is_negated ? comparison_negated(expr->comparison) : expr->comparison;
		return compile_comparison(context, expr, condition);
	}
	condition->kind = (expr->kind == EXPR_AND) != is_negated ? EXPR_AND : EXPR_OR;
	return compile_node(context, expr->left, is_negated, &condition->left) &&
	       compile_node(context, expr->right, is_negated, &condition->right);
}

bool condition_compile(struct condition_compiler *context, const struct expr *condition,
		       const struct condition **out)
{
	return compile_node(context, condition, false, out);
}

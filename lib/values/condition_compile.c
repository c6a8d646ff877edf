// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition_compile.h"

#include <sys/param.h>

#include "dwarf/go_kinds.h"
#include "values/builtin.h"
#include "values/byte_strings.h"
#include "values/computed.h"
#include "values/condition_library.h"
#include "values/condition_side.h"
#include "values/cxx_types.h"
#include "values/resolve.h"

enum {
	MIN_TESTED_STRING = 256 /* -s is about what is shown */
};

/* How a value is compiled for a comparison. */
struct operand_form {
	bool is_number; /* a scalar as it is */
	bool is_pretty;
	size_t least_string_limit;
};

static bool is_real(const struct side *side)
{
	return side->is_literal ? side->literal.kind == VALUE_FLOAT
				: side->value.type->kind == TYPE_FLOAT;
}

/* What a word or a pointer leads to, if that is a string with or without --pretty. */
static bool make_plain_text(const struct condition_compiler *context, struct lvalue *value)
{
	struct arena *arena = context->entry->arena;

	if (byte_strings_retype(value, arena) || cxx_types_as_text(value, arena))
		return true;
	if (!cxx_types_check_c_string(value->type, context->err))
		return false;

	const struct type *type = value->type;

	if (type->size == WORD && !type_is_aggregate(type) && type->kind != TYPE_FLOAT &&
	    !(type->kind == TYPE_POINTER && type_target(type)->size > 1))
		value->type = builtin_type("str");
	else if (type->kind == TYPE_POINTER)
		*value = lvalue_pointee(value, 0, type_target(type));
	return true;
}

static bool fail_kind(const struct condition_compiler *context, const struct lvalue *value,
		      const char *kind)
{
	return fail(context->err, "the value is not a %s%s", kind,
		    value->type->kind == TYPE_TAGGED_UNION
			    ? " (name the variant, as in x == Some(5) or x.Some > 5)"
			    : "");
}

/* As opposed to a Cow, which is shown as what it holds. */
static bool has_variants_shown(const struct condition_compiler *context, const struct lvalue *value)
{
	AUTO(known_names_free) struct known_names names = { 0 };

	condition_library_names(context, value, NULL, &names);
	return names.count;
}

static bool choose_text(const struct condition_compiler *context, struct lvalue *value,
			struct operand_form *form)
{
	struct lvalue plain = *value;

	if (value->computed)
		return fail_kind(context, value, "string");
	form->is_pretty = value->type->annotation;
	if (form->is_pretty)
		return true;

	bool may_be_plain = make_plain_text(context, &plain);
	bool is_enum = plain.type->kind == TYPE_TAGGED_UNION;
	unsigned yields = may_be_plain && !is_enum ? condition_library_trial(context, &plain, false)
						   : YIELDS_OTHER;

	/* Its own reason says why it is unavailable. */
	if (yields == YIELDS_TEXT || (!yields && !type_has_members(plain.type))) {
		*value = plain;
		return true;
	}
	if (value->type->kind == TYPE_POINTER && type_is_aggregate(plain.type))
		*value = plain;
	form->is_pretty = true;
	yields = condition_library_trial(context, value, true);
	if (is_enum ? yields == YIELDS_TEXT && !has_variants_shown(context, value)
		    : yields & (YIELDS_TEXT | YIELDS_UNKNOWN) || !yields)
		return true;
	return may_be_plain && fail_kind(context, value, "string");
}

static bool choose_number(const struct condition_compiler *context, const struct lvalue *value,
			  struct operand_form *form)
{
	form->is_number = type_is_scalar(value->type);
	form->is_pretty = !form->is_number;
	if (form->is_number || go_kind_of(value->type) == GO_INTERFACE)
		return true;
	return (type_has_members(value->type) &&
		condition_library_trial(context, value, true) & YIELDS_NUMBER) ||
	       fail_kind(context, value, "number");
}

static struct decoder compile_in_form(struct compiler *compiler, const struct lvalue *value,
				      struct operand_form form)
{
	size_t limit = compiler->string_limit;
	bool was_pretty = compiler->is_pretty;

	compiler->string_limit = MAX(limit, form.least_string_limit);
	compiler->is_pretty = form.is_pretty;

	struct decoder decoder =
		form.is_number ? compile_number(compiler, value) : compile_value(compiler, value);

	compiler->string_limit = limit;
	compiler->is_pretty = was_pretty;
	return decoder;
}

/* Of a C string, as much is read as it takes to tell how its length compares with the number. */
static void measure_enough(const struct condition_compiler *context, struct side *side,
			   const struct side *other, struct operand_form *form)
{
	if (side->expr->kind != EXPR_LENGTH || !side->value.computed)
		return;

	struct computed *length =
		compile_copy(context->entry, side->value.computed, sizeof(*length));

	length->may_be_cut = true;
	side->value.computed = length;
	if (other->is_literal && other->literal.kind == VALUE_SIGNED && other->literal.integer > 0)
		form->least_string_limit = MIN(other->literal.integer, MAX_STRING_LENGTH);
}

static bool compile_side(const struct condition_compiler *context, struct side *side,
			 const struct side *other, size_t text_length,
			 struct condition_operand *out)
{
	struct compiler *compiler = side->is_at_exit ? context->exit : context->entry;
	struct operand_form form = { .is_pretty = true, .least_string_limit = text_length };

	*out = (struct condition_operand){ .literal = side->literal };
	if (side->is_literal)
		return side_is_text(side) == !!text_length ||
		       fail(context->err, "a string cannot be compared with a number");
	if (other->literal.kind != VALUE_NAME &&
	    !(text_length ? choose_text(context, &side->value, &form)
			  : choose_number(context, &side->value, &form)))
		return false;
	if (form.is_pretty && !other->is_literal && !side_is_text(other) &&
	    !type_is_scalar(other->value.type) && go_kind_of(side->value.type) == GO_INTERFACE)
		return fail(
			context->err,
			"two interfaces cannot be compared (compare one with its message, as in err == \"EOF\")");
	measure_enough(context, side, other, &form);

	struct decoder decoder = compile_in_form(compiler, &side->value, form);

	if (decoder.kind == DECODER_MISSING)
		return fail(context->err, "the value is unavailable (%s)", decoder.reason);
	out->source = side->is_at_exit ? OPERAND_EXIT : OPERAND_ENTRY;
	out->index = compiler->tested.count;
	vector_push(&compiler->tested, decoder);
	return true;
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
	if (!comparison_is_equality(comparison))
		return tests_order(comparison);
	return other->expr->kind == EXPR_INTEGER && other->expr->integer < 0;
}

/* Such as a string of libc++, which only its library's table tells from a struct. */
static bool is_library_text(const struct condition_compiler *context, const struct side *side)
{
	return !side->is_literal && type_has_members(side->value.type) &&
	       condition_library_trial(context, &side->value, true) == YIELDS_TEXT;
}

static bool compile_sides(struct condition_compiler *context, enum comparison comparison,
			  struct side *left, struct side *right, struct condition *out)
{
	bool is_equality = comparison_is_equality(comparison);
	bool is_glob = comparison == COMPARE_MATCHES || comparison == COMPARE_DIFFERS;
	size_t text_length = 0;

	if (right->is_name && !is_equality)
		return fail(context->err, "variants are compared by == and !=");
	if (!side_settle_times(context, left, right))
		return false;
	side_settle_character(context, left, right, is_glob);
	side_settle_character(context, right, left, is_glob);
	if (is_glob || side_is_text(left) || side_is_text(right) ||
	    (is_library_text(context, left) && is_library_text(context, right)))
		text_length =
			MAX(MIN_TESTED_STRING,
			    (size_t)(right->expr->kind == EXPR_STRING ? right->expr->integer : 0));
	if (text_length && !is_equality && !is_glob)
		return fail(context->err, "strings are compared by ==, !=, ~ and !~");
	if (comparison == COMPARE_SHARES_BITS && (is_real(left) || is_real(right)))
		return fail(context->err, "& takes whole numbers");
	side_settle_number(left, right, is_equality);
	side_settle_number(right, left, is_equality);
	context->doubts_sign |=
		needs_sign(left, right, comparison) || needs_sign(right, left, comparison);
	return compile_side(context, left, right, text_length, &out->operands[0]) &&
	       compile_side(context, right, left, text_length, &out->operands[1]);
}

static bool compile_comparison(struct condition_compiler *context, const struct expr *expr,
			       struct condition *out)
{
	struct side left = { .expr = expr->left }, right = { .expr = expr->right };

	return side_resolve_both(context, &left, &right) &&
	       (compile_sides(context, expr->comparison, &left, &right, out) ||
		resolve_fail_at(expr->column, context->err));
}

static bool compile_node(struct condition_compiler *context, const struct expr *expr,
			 bool is_negated, const struct condition **out);

/* x == Some(5) is x == Some && x.Some == 5. */
static bool compile_pattern(struct condition_compiler *context, const struct expr *expr,
			    bool is_negated, const struct condition **out)
{
	const struct expr *pattern = expr->right;
	struct expr name = { EXPR_NAME, .text = pattern->text, .column = pattern->column };
	struct expr field = { EXPR_MEMBER, .left = expr->left, .text = expr_last_name(pattern),
			      .column = pattern->column };
	struct expr is_variant = { EXPR_COMPARE, COMPARE_EQUAL, expr->left, &name,
				   .column = expr->column };
	struct expr has_field = { EXPR_COMPARE, COMPARE_EQUAL, &field, pattern->left,
				  .column = expr->column };
	struct expr both = { EXPR_AND, .left = &is_variant, .right = &has_field };

	return compile_node(context, &both, is_negated != (expr->comparison == COMPARE_UNEQUAL),
			    out);
}

static bool compile_node(struct condition_compiler *context, const struct expr *expr,
			 bool is_negated, const struct condition **out)
{
	if (expr->kind == EXPR_NOT)
		return compile_node(context, expr->left, !is_negated, out);
	if (expr->kind == EXPR_COMPARE && expr->right->kind == EXPR_VARIANT &&
	    comparison_is_equality(expr->comparison))
		return compile_pattern(context, expr, is_negated, out);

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

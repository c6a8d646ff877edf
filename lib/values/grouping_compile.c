// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/grouping_compile.h"

#include "base/text.h"
#include "values/condition_library.h"
#include "values/resolve.h"

static bool can_be_added(const struct type *type)
{
	return type_is_scalar(type) && type->kind != TYPE_POINTER && type->kind != TYPE_ENUM;
}

/* A library's type that only wraps a number, such as an atomic, counts as that number. */
static bool compile_total(struct condition_compiler *context, struct compiler *compiler,
			  struct lvalue value, struct decoder *out)
{
	bool was_pretty = compiler->is_pretty;

	lvalue_follow_reference(&value);
	context->doubts_sign = lvalue_is_untyped(&value);
	if (can_be_added(value.type)) {
		*out = compile_number(compiler, &value);
		return true;
	}
	if (!type_has_members(value.type) ||
	    condition_library_trial(context, &value, true) != YIELDS_NUMBER)
		return fail(context->err, "the value is not a number");
	compiler->is_pretty = true;
	*out = compile_value(compiler, &value);
	compiler->is_pretty = was_pretty;
	return true;
}

static bool add_missing(struct condition_compiler *context, const struct requested_expr *requested,
			const char *reason)
{
	vector_push(&context->entry->shown,
		    { DECODER_MISSING, .name = requested->grouping_name, .reason = reason });
	return false;
}

bool grouping_compile(struct condition_compiler *context, const struct requested_expr *requested)
{
	const struct expr *expr = requested->expr;
	bool is_of_event = expr->kind == EXPR_PROPERTY && !text_equal(expr->text, "comm");
	struct lvalue value;
	bool is_at_exit;

	if (is_of_event && context->request->has_spans)
		return true;
	if (!resolve_operand(context->request, context->scope, expr, &value, &is_at_exit,
			     context->err))
		return add_missing(context, requested, NO_SUCH_VALUE);
	if (is_of_event)
		return true;
	resolve_borrow_type(context->request, context->scope, expr, false, &value);

	struct compiler *compiler = is_at_exit ? context->exit : context->entry;
	struct decoder decoder;

	if (requested->option != OPTION_TOTAL)
		decoder = compile_value(compiler, &value);
	else if (!compile_total(context, compiler, value, &decoder))
		return add_missing(context, requested, NOT_A_NUMBER);
	decoder.name = requested->grouping_name;
	vector_push(is_at_exit ? &compiler->after : &compiler->shown, decoder);
	return true;
}

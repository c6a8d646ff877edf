// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/request.h"

#include "values/added_names.h"
#include "values/builtin.h"
#include "values/c_declarations.h"
#include "values/cast_types.h"

static bool check_types(struct request *request, const struct expr *expr, struct error *err)
{
	if (expr && expr->kind == EXPR_TYPED && !builtin_type(expr->text))
		return fail(err,
			    "there is no type '%.40s' (known: " BUILTIN_TYPES "), at column %u",
			    expr->text, expr->column);
	if (expr && expr->kind == EXPR_CAST && !cast_types_check(expr, request, err))
		return false;
	return !expr ||
	       (check_types(request, expr->left, err) && check_types(request, expr->right, err));
}

static bool add_value(struct request *request, const char *text, bool is_after, struct error *err)
{
	struct requested_expr requested = { .text = text, .is_after = is_after };

	if (!expr_parse_value(text, &request->arena, &requested.name, &requested.parsed, err) ||
	    !check_types(request, requested.parsed, err))
		return fail(err, "bad value '%.200s' for %s: %s", text, is_after ? "-A" : "-a",
			    err->text);
	requested.spelling = strchr(text, '=') ? strchr(text, '=') + 1 : text;
	vector_push(&request->exprs, requested);
	added_names_expand(request);
	return true;
}

bool request_add_value(struct request *request, const char *text, struct error *err)
{
	return add_value(request, text, false, err);
}

bool request_add_after(struct request *request, const char *text, struct error *err)
{
	return add_value(request, text, true, err);
}

bool request_add_condition(struct request *request, const char *text, struct error *err)
{
	struct requested_expr requested = { .text = text };

	if (!expr_parse_condition(text, &request->arena, &requested.parsed, err) ||
	    !check_types(request, requested.parsed, err))
		return fail(err, "bad value '%.200s' for --if: %s", text, err->text);
	vector_push(&request->exprs, requested);
	added_names_expand(request);
	return true;
}

bool request_check(const struct request *request, struct error *err)
{
	vector_each(requested, &request->exprs) {
		if (!requested->is_met && requested->failure)
			return fail(err, "%s '%.200s' resolves nowhere: %s",
				    requested_expr_option(requested), requested->text,
				    requested->failure);
	}
	return true;
}

void request_free(struct request *request)
{
	vector_free(&request->exprs);
	c_declarations_free(TAKE(request->declarations));
	vector_free(&request->program_names);
	arena_free(&request->arena);
}

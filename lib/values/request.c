// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/request.h"

#include "base/text.h"
#include "values/added_names.h"
#include "values/builtin.h"
#include "values/c_declarations.h"
#include "values/cast_types.h"
#include "values/grouping.h"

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

static bool name_grouping(struct request *request, struct requested_expr *requested,
			  struct error *err)
{
	size_t index = 0;

	vector_each(other, &request->exprs) {
		index += other->grouping_name != NULL;
		if (other->option == requested->option && text_equal(other->text, requested->text))
			return fail(err, "it is given twice");
	}
	if (index == MAX_GROUPINGS)
		return fail(err, "at most %d of --by and --total may be given", MAX_GROUPINGS);

	struct grouping_name name = grouping_name_of(index);

	requested->grouping_name = arena_copy(&request->arena, name.text, strlen(name.text));
	return true;
}

static bool parse(struct request *request, struct requested_expr *requested, struct error *err)
{
	const char *text = requested->text;

	if (requested->option == OPTION_IF)
		return expr_parse_condition(text, &request->arena, &requested->parsed, err);
	requested->spelling = strchr(text, '=') ? strchr(text, '=') + 1 : text;
	return expr_parse_value(text, &request->arena, &requested->name, &requested->parsed, err) &&
	       (requested_expr_is_shown(requested) || name_grouping(request, requested, err));
}

static bool add(struct request *request, enum expr_option option, const char *text,
		struct error *err)
{
	struct requested_expr requested = { option, .text = text };

	if (!parse(request, &requested, err) || !check_types(request, requested.parsed, err))
		return fail(err, "bad value '%.200s' for %s: %s", text,
			    requested_expr_option(&requested), err->text);
	vector_push(&request->exprs, requested);
	added_names_expand(request);
	return true;
}

bool request_add_value(struct request *request, const char *text, struct error *err)
{
	return add(request, OPTION_ARG, text, err);
}

bool request_add_after(struct request *request, const char *text, struct error *err)
{
	return add(request, OPTION_AFTER, text, err);
}

bool request_add_condition(struct request *request, const char *text, struct error *err)
{
	return add(request, OPTION_IF, text, err);
}

bool request_add_group(struct request *request, const char *text, struct error *err)
{
	return add(request, OPTION_BY, text, err);
}

bool request_add_total(struct request *request, const char *text, struct error *err)
{
	return add(request, OPTION_TOTAL, text, err);
}

bool requested_expr_types(const struct requested_expr *requested, const struct expr *expr)
{
	const struct expr *typed = requested->expr;

	return requested_expr_is_unnamed(requested) && typed->kind == EXPR_TYPED &&
	       !typed->integer && !typed->right && expr_equal(typed->left, expr);
}

void request_note_failure(struct request *request, struct requested_expr *requested,
			  const char *place, const char *reason)
{
	if (requested->failure)
		return;

	AUTO(free) char *text = string_format("in %.200s, %s", place, reason);

	requested->failure = arena_copy(&request->arena, text, strlen(text));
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

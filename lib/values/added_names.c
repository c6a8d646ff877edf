// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/added_names.h"

#include "base/text.h"
#include "values/resolve.h"

static bool is_programs(const struct request *request, const char *name)
{
	vector_each(known, &request->program_names) {
		if (text_equal(*known, name))
			return true;
	}
	return false;
}

static const struct expr *keep(struct request *request, struct expr expr)
{
	return memcpy(arena_alloc(&request->arena, sizeof(expr)), &expr, sizeof(expr));
}

/* Each has the earlier ones of the same name on its right. NULL if there is none. */
static const struct expr *aliases_of(struct request *request, const struct expr *name)
{
	const struct expr *alias = NULL;

	vector_each(value, &request->exprs) {
		if (requested_expr_is_shown(value) && !requested_expr_is_unnamed(value) &&
		    text_equal(value->name, name->text))
			alias = keep(request,
				     (struct expr){ EXPR_ALIAS, .left = value->expr, .right = alias,
						    .text = name->text,
						    .integer = value->option == OPTION_AFTER,
						    .column = name->column });
	}
	return alias;
}

static const struct expr *expand(struct request *request, const struct expr *expr, bool has_aliases)
{
	if (!expr)
		return NULL;

	struct expr copy = *expr;

	if (expr->kind == EXPR_NAME && !is_programs(request, expr->text)) {
		const struct expr *alias = has_aliases ? aliases_of(request, expr) : NULL;

		copy.kind = EXPR_PROPERTY;
		return alias
			       ?: text_in_list(expr->text, "pid tid comm dur") ? keep(request, copy)
									       : expr;
	}
	copy.left = expand(request, expr->left, has_aliases);
	copy.right = expand(request, expr->right, has_aliases);
	return copy.left == expr->left && copy.right == expr->right ? expr : keep(request, copy);
}

void added_names_expand(struct request *request)
{
	vector_each(requested, &request->exprs) {
		if (requested_expr_is_shown(requested))
			requested->expr = expand(request, requested->parsed, false);
	}
	vector_each(requested, &request->exprs) {
		if (!requested_expr_is_shown(requested))
			requested->expr = expand(request, requested->parsed, true);
	}
}

bool added_names_are_used(const struct request *request)
{
	vector_each(requested, &request->exprs) {
		if (requested->expr != requested->parsed)
			return true;
	}
	return false;
}

static bool has_enumerator(struct lvalue value, const char *name)
{
	lvalue_follow_reference(&value);
	return lvalue_enumerator(&value, name);
}

/* The two trees differ only at the added names. `compared` is what one is tested against. */
static void survey(struct request *request, const struct scope *scope, const struct expr *parsed,
		   const struct expr *expanded, const struct expr *compared)
{
	struct lvalue value;
	struct error unused;

	if (parsed == expanded)
		return;
	if (parsed->kind != EXPR_NAME) {
		survey(request, scope, parsed->left, expanded->left, NULL);
		survey(request, scope, parsed->right, expanded->right,
		       parsed->kind == EXPR_COMPARE ? expanded->left : NULL);
	} else if ((!resolve_named_result(scope, parsed->text) &&
		    resolve_value(request, scope, parsed, &value, &unused)) ||
		   (compared && !expr_is_literal(compared) &&
		    resolve_value(request, scope, compared, &value, &unused) &&
		    has_enumerator(value, parsed->text))) {
		vector_push(&request->program_names, parsed->text);
	}
}

void added_names_survey(struct request *request, const struct scope *scope)
{
	size_t known = request->program_names.count;

	vector_each(requested, &request->exprs)
		survey(request, scope, requested->parsed, requested->expr, NULL);
	if (request->program_names.count > known)
		added_names_expand(request);
}

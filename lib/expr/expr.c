// SPDX-License-Identifier: GPL-2.0-or-later
#include "expr/expr.h"

#include "base/text.h"

bool expr_equal(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && a->integer == b->integer &&
	       text_equal(a->text ?: "", b->text ?: "") && expr_equal(a->left, b->left) &&
	       expr_equal(a->right, b->right);
}

bool expr_has(const struct expr *expr, enum expr_kind kind, const char *name)
{
	if (!expr)
		return false;
	if (expr->kind == kind)
		return text_equal(expr->text, name);
	return expr_has(expr->left, kind, name) || expr_has(expr->right, kind, name);
}

const char *expr_last_name(const struct expr *expr)
{
	const char *colon = strrchr(expr->text, ':');

	return colon ? colon + 1 : expr->text;
}

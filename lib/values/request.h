// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the user asks for, and whether they were found. */
#pragma once

#include "base/vector.h"
#include "expr/expr.h"
#include "values/condition.h"

/* One -a or --if. */
struct requested_expr {
	const char *text;
	const char *name;     /* NULL for a condition */
	const char *spelling; /* of a value: the text without its NAME= */
	const struct expr *expr;
	bool is_met;
	bool gives_type;     /* a value whose type a condition has taken */
	const char *failure; /* the first, with the place */
};

/* Begin with `limits` and `string_limit` set, and the rest zeroed. */
struct request {
	const struct fetch_limits *limits;
	VECTOR(struct requested_expr) exprs;
	bool has_no_args;
	bool shows_nothing; /* only what the conditions test is fetched */
	/* The first place where the sign of an untyped value matters to a condition. */
	const char *doubt_of_sign;
	bool has_warned_of_sign;
	bool has_warned_of_unshown;
	size_t string_limit;
	struct cut_warning cut_warning;
	struct arena arena; /* also has the captures that are made from it */
};

bool request_add_value(struct request *request, const char *text, struct error *err);
bool request_add_condition(struct request *request, const char *text, struct error *err);

/* Whether it is a value that has no NAME= of its own. */
static inline bool requested_expr_is_unnamed(const struct requested_expr *requested)
{
	return requested->spelling == requested->text;
}

/* Fails if something was looked for, and resolved nowhere. */
bool request_check(const struct request *request, struct error *err);

void request_free(struct request *request);

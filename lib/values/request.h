// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the user asks for, and whether they were found. */
#pragma once

#include "base/vector.h"
#include "expr/expr.h"
#include "values/condition.h"

/* One -a, -A or --if. */
struct requested_expr {
	const char *text;
	const char *name;     /* NULL for a condition */
	const char *spelling; /* of a value: the text without its NAME= */
	const struct expr *parsed;
	const struct expr *expr; /* the same with what the added names mean: see added_names.h */
	bool is_after;
	bool is_met;
	bool gives_type;     /* a value whose type or name a condition has taken */
	const char *failure; /* the first, with the place */
};

enum shortfall {
	LACKS_FLOATS = 1,
	LACKS_THREAD_LOCALS = 2,
	LACKS_REMEMBERING = 4,
	LACKS_INDEXES = 8,
	LACKS_RESULT_ADDRESS = 16,
	LACKS_OUTCOME = 32, /* errno or an output, which only a built-in prototype asks for */
};

/* Begin with `limits` and `string_limit` set, and the rest zeroed. */
struct request {
	const struct fetch_limits *limits;
	VECTOR(struct requested_expr) exprs;
	struct c_declarations *declarations; /* of --proto; or NULL */
	VECTOR(const char *) program_names;  /* added names that the program has too */
	bool has_no_args;
	bool is_pretty;
	bool shows_nothing; /* only what the conditions test is fetched */
	/* The first place where the sign of an untyped value matters to a condition. */
	const char *doubt_of_sign;
	bool has_warned_of_sign;
	bool has_warned_of_unshown;
	unsigned shortfalls; /* enum shortfall: what was wanted of an engine that lacks it */
	bool has_told_of_shortfalls;
	uint32_t last_key; /* of struct fetch */
	size_t string_limit;
	struct cut_warning cut_warning;
	struct arena arena; /* also has the captures that are made from it */
};

bool request_add_value(struct request *request, const char *text, struct error *err);
bool request_add_after(struct request *request, const char *text, struct error *err);
bool request_add_condition(struct request *request, const char *text, struct error *err);

/* Whether it is a value that has no NAME= of its own. */
static inline bool requested_expr_is_unnamed(const struct requested_expr *requested)
{
	return requested->spelling == requested->text;
}

static inline const char *requested_expr_option(const struct requested_expr *requested)
{
	return requested->is_after ? "-A" : requested->name ? "-a" : "--if";
}

/* Fails if something was looked for, and resolved nowhere. */
bool request_check(const struct request *request, struct error *err);

void request_free(struct request *request);

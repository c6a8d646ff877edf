// SPDX-License-Identifier: GPL-2.0-or-later
/* The values that the user asks for, and whether they were found. A zeroed request has defaults. */
#pragma once

#include "base/vector.h"
#include "expr/expr.h"
#include "values/test.h"

/* One -a or --if. */
struct wish {
	const char *text;
	const char *name; /* NULL for a condition */
	const struct expr *expr;
	bool is_met;
	const char *failure; /* the first, with the place */
};

struct request {
	VECTOR(struct wish) wishes;
	bool has_no_args;
	size_t string_limit;
	struct cut_warning cut_warning;
	struct arena arena; /* also has the captures that are made from it */
};

bool request_add_value(struct request *request, const char *text, struct error *err);
bool request_add_condition(struct request *request, const char *text, struct error *err);

/* Fails if something was looked for, and resolved nowhere. */
bool request_check(const struct request *request, struct error *err);

void request_free(struct request *request);

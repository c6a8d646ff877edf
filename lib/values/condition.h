// SPDX-License-Identifier: GPL-2.0-or-later
/* A condition of --if, compiled for one function's values. */
#pragma once

#include "base/reporter.h"
#include "expr/expr.h"
#include "trace/value.h"
#include "values/fetch_plan.h"
#include "values/string_compare.h"

enum operand_source {
	OPERAND_LITERAL,
	OPERAND_ENTRY, /* `index` is into the tested values of that fetch plan */
	OPERAND_EXIT,
};

struct condition_operand {
	enum operand_source source;
	size_t index;
	struct value literal;
};

/* Says once that a string was too long to judge. */
struct cut_warning {
	struct reporter *reporter; /* NULL once it has been said */
};

/* Negations have been pushed into the comparisons. */
struct condition {
	enum expr_kind kind; /* EXPR_AND, EXPR_OR or EXPR_COMPARE */
	const struct condition *left;
	const struct condition *right;
	enum comparison comparison;
	struct condition_operand operands[2];
	struct cut_warning *warning; /* of the whole condition; or NULL */
};

/* A copy that gives the warning, which must outlast it. */
const struct condition *condition_with_warning(const struct condition *condition,
					       struct cut_warning *warning, struct arena *arena);

/* Of two values whose literals have been fitted to them. For this folder only. */
enum verdict condition_compare(enum comparison comparison, struct value a, struct value b);

/*
 * No comparison holds for a value that is unavailable, or if it depends on the part of a string
 * that was cut off. NULL passes everything.
 */
bool condition_passes(const struct condition *condition, struct values at_entry,
		      struct values at_exit);

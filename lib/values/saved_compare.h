// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compares saved values as a live trace compares the program's, as far as their kinds tell their
 * types. For this folder only.
 */
#pragma once

#include "values/saved_value.h"
#include "values/string_compare.h"

struct saved_side {
	const struct expr *expr;
	struct value value; /* available */
	bool is_name;	    /* the expression is the name of an enumerator or a variant */
};

/* Of a literal. */
struct value saved_literal(const struct expr *expr);

/* If it is open, `why` has the reason. */
enum verdict saved_compare(enum comparison comparison, struct saved_side left,
			   struct saved_side right, struct saved_value *why);

/* Whether the outcome may be wrong because an untyped value is really a negative int. */
bool saved_compare_doubts_sign(enum comparison comparison, const struct saved_side *side,
			       const struct saved_side *other);

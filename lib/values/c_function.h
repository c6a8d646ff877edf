// SPDX-License-Identifier: GPL-2.0-or-later
/* A function as a C declaration gives it, with what its annotations say. For this folder only. */
#pragma once

#include "dwarf/type.h"
#include "expr/expr.h"

enum {
	MAX_FACTORS = 2
};

/* A number that an annotation uses: a constant, a parameter, the result or a member. */
struct c_operand {
	const char *name; /* NULL for a constant */
	uint64_t constant;
	bool is_dereferenced;
	size_t index;  /* among the parameters or members; the result follows the parameters */
	size_t offset; /* in the text */
};

/* As in _Success_(return > 0). There is none if the operand has no name. */
struct c_test {
	struct c_operand operand;
	enum comparison comparison;
	__int128 constant;
};

/* What a pointer leads to. */
struct c_extent {
	struct c_operand factors[MAX_FACTORS]; /* of the count */
	size_t factor_count;
	struct c_operand
		room; /* as at the entry: the count is no more than this, if it has a name */
	bool counts_bytes;
	bool is_input;
	bool is_output;
	bool ends_at_zero;
};

struct c_parameter {
	const char *name; /* or NULL */
	const struct type *type;
	struct c_extent extent;
	struct c_test when; /* otherwise it is not passed */
};

struct c_function {
	struct type type; /* a TYPE_FUNCTION that is not from a file is one of these */
	const struct type *result;
	const struct c_parameter *parameters;
	size_t parameter_count;
	bool is_variadic;
	size_t format_number;  /* of the parameter that is a format of printf, from 1; or 0 */
	struct c_test success; /* otherwise it fills nothing */
	struct c_test sets_errno;
};

static inline bool c_extent_is_given(const struct c_extent *extent)
{
	return extent->factor_count || extent->is_input || extent->is_output;
}

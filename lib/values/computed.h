// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers that are worked out when a record is decoded. For this folder only. */
#pragma once

#include "values/compile.h"

typedef struct decoder compute_fn(struct compiler *compiler, const struct computed *computed);

struct computed {
	compute_fn *compile;
	struct lvalue operands[2];
	uint64_t detail; /* for that function */
	/* A condition can do with a number that is cut, which says that the real one is larger. */
	bool may_be_cut;
};

struct lvalue computed_from(const struct type *type, compute_fn *compile,
			    const struct computed *operands, struct arena *arena);

/* The operator is one of + - * and /. Whole numbers give a whole number. */
struct lvalue computed_arithmetic(const struct lvalue *left, char sign, const struct lvalue *right,
				  struct arena *arena);

/* The same of two integers at hand. Returns why there is no result, or NULL. */
const char *computed_calculate(__int128 left, char sign, __int128 right, __int128 *out);

/* As C converts a number. The type is a bool, a double, or an integer of 64 bits at most. */
struct lvalue computed_conversion(const struct lvalue *value, const struct type *type,
				  struct arena *arena);

/* The same of a number at hand, for an integer type. Returns why it fails, or NULL. */
const char *computed_to_integer(const struct value *number, const struct type *type,
				struct value *out);

enum call_property {
	PROPERTY_PID,
	PROPERTY_TID,
	PROPERTY_DURATION, /* in nanoseconds, at the exit */
};

struct lvalue computed_property(const struct type *type, enum call_property property,
				struct arena *arena);

/* A word whose type is not known counts as signed. */
static inline __int128 computed_integer_of(const struct value *value)
{
	return value->kind == VALUE_REGISTER ? (int64_t)value->integer : value->integer;
}

static inline double computed_real_of(const struct value *value)
{
	return value->kind == VALUE_FLOAT ? value->real : (double)computed_integer_of(value);
}

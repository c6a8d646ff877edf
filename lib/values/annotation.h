// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How a declaration says that a C value is to be shown, where its type does not say enough: flags,
 * a buffer with its count, a socket address. The type stays an ordinary one in every other way, so
 * expressions work on it as usual. For this folder only.
 */
#pragma once

#include "values/c_function.h"
#include "values/compile.h"

typedef struct decoder annotation_fn(struct value_walk *walk, const struct lvalue *value);

struct annotation {
	annotation_fn *compile;
	uint64_t field_mask; /* flags: these bits are one number, as O_ACCMODE is */
	struct c_extent extent;
	struct c_test when;
	const struct type *inner; /* the type without `when` */

	/* What operands refer to: the members of `whole`, of which this is at `offset`; or else */
	const struct type *whole;
	uint64_t offset;
	const struct variable *variables; /* the parameters, and then the result */
};

/* A copy of the type that has a copy of the annotation. */
const struct type *annotation_apply(const struct annotation *annotation, const struct type *type,
				    struct arena *arena);

/* What a pointer or an array leads to; at the entry, the address of what the call will fill. */
annotation_fn annotation_compile_extent;

/* The inner type, or no value at all. */
annotation_fn annotation_compile_when;

/* A value that is left out unless the test holds, or with `wanted` false, unless it fails. */
struct decoder annotation_compile_if(struct compiler *compiler, const struct variable *variables,
				     const struct c_test *test, bool wanted,
				     struct decoder decoder);

/* A DECODER_CUSTOM with one part; or that part, if it is missing. */
struct decoder annotation_wrap(struct compiler *compiler, struct decoder part, decode_fn *decode,
			       const void *data);

/* Text for a VALUE_NAME, from a buffer. */
struct buffer;
void annotation_set_name(struct value *out, const struct buffer *text, struct arena *arena);

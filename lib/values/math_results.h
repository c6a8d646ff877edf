// SPDX-License-Identifier: GPL-2.0-or-later
/* What the functions of the maths library return, and the others that return floats. */
#pragma once

#include <stdbool.h>

enum math_result {
	MATH_UNKNOWN,
	MATH_VOID,
	MATH_INT,
	MATH_SINGLE,
	MATH_DOUBLE,
	MATH_FLOAT,	   /* any other: long, complex, a vector, or of a size that is not known */
	MATH_COMPLEX_QUAD, /* too large for the registers of some processors */
};

/* By the name of a symbol in libc or libgcc; with `has_libm`, in the maths libraries too. */
enum math_result math_result_of(const char *name, bool has_libm);

/*
 * The C declaration of a function of libm, under the name f; or NULL. The caller frees it. Without
 * `is_pretty` it knows fewer functions, and only those on floats and doubles.
 */
char *math_prototype(const char *name, bool is_pretty);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The inlined instances of functions. */
#pragma once

#include "dwarf/scope.h"

struct inlined {
	const char *name; /* lasts as long as the binary */
	struct statement point;
	/* The rest is for C and C++ only. */
	const char *symbol; /* what a call that was not inlined would refer to, or NULL */
	bool is_external;
};

typedef VECTOR(struct inlined) inlined_vector;

/* Of every function. This reads all of the debug information. */
void inlined_all(struct binary *binary, inlined_vector *out);

/*
 * Of the functions that these symbols name. Other units than a function's own are read only
 * if it comes from a header, or the program was optimised as a whole.
 */
void inlined_of(struct binary *binary, struct symbol *const *symbols, size_t count,
		inlined_vector *out);

/* Adds its name with its namespaces and classes, which gcc's static functions otherwise lack. */
void inlined_add_qualified_name(struct buffer *out, struct binary *binary,
				const struct inlined *instance);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Types that need no debug information: those of casts, and of the C library's functions. */
#pragma once

#include "dwarf/scope.h"

#define BUILTIN_TYPES \
	"s8 to s64, u8 to u64, x8 to x64, f32, f64, bool, char, ptr, str, wstr and bytes"

/* NULL if there is none of that name. */
const struct type *builtin_type(const char *name);

/* Of 64 bits about which nothing is known. */
const struct type *builtin_untyped(void);

/* The element of an array that is shown as text, zeros included. */
const struct type *builtin_bytes(void);

/* Of a result that is known to be a float, but not of which size. */
const struct type *builtin_some_float(void);

bool builtin_is_hex(const struct type *type);

/* Fills an empty scope at a function's entry, if `name` is a function of the C library. */
bool builtin_prototype(const char *name, struct scope *scope);

/* The same for a function of libm on floats or doubles. */
bool builtin_math_prototype(const char *name, struct scope *scope);

/* One whose functions --pretty knows. */
struct library {
	const char *files; /* how their names begin */
	const char *const *tables[2];
	const char *preamble;
	bool has_versions; /* on every symbol, or else on none */
	bool has_math;
	/* Where it is linked into another file: how its names begin, and one that shows it. */
	const char *prefix;
	const char *marker;
	const char *sure_imports; /* whoever imports one of these uses it */
};

/* By a soname, or by a symbol that has its prefix; or NULL. */
const struct library *builtin_library(const char *file);
const struct library *builtin_library_by_prefix(const char *symbol);

/* NULL if it has no prototype for the symbol, or is NULL itself. */
const struct c_function *builtin_function(const struct library *library, const char *symbol,
					  struct arena *arena);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Types that need no debug information: those of casts, and of the C library's functions. */
#pragma once

#include "dwarf/scope.h"

#define BUILTIN_TYPES "s8 to s64, u8 to u64, x8 to x64, f32, f64, bool, char, ptr, str and bytes"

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

/* The same from a prototype, which is spelt as those of prototypes.h are. */
void builtin_declare(const char *prototype, struct scope *scope);

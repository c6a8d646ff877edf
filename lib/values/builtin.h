// SPDX-License-Identifier: GPL-2.0-or-later
/* Types that need no debug information: those of casts, and of the C library's functions. */
#pragma once

#include "dwarf/scope.h"

#define BUILTIN_TYPES "s8 to s64, u8 to u64, x8 to x64, f32, f64, bool, char, ptr and str"

/* NULL if there is none of that name. */
const struct type *builtin_type(const char *name);

/* Of 64 bits about which nothing is known. */
const struct type *builtin_untyped(void);

bool builtin_is_hex(const struct type *type);

/* Fills an empty scope at a function's entry, if `name` is a function of the C library. */
bool builtin_prototype(const char *name, struct scope *scope);

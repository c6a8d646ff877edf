// SPDX-License-Identifier: GPL-2.0-or-later
/* The names that the Itanium ABI's run-time type information gives. For this folder only. */
#pragma once

#include "values/compile.h"

/* A word of the builtin type of that name, at some distance from where a pointer leads. */
struct lvalue cxx_word_at(const struct lvalue *address, int64_t offset, const char *type);

/* From a pointer to a std::type_info. */
struct decoder cxx_compile_type_name(struct compiler *compiler, struct lvalue type_info);

/*
 * For a pointer to a class that has a vtable: a variant that is named after the object's own class
 * and holds the address, or just the address if that class is not known.
 */
struct decoder cxx_compile_dynamic_type(struct compiler *compiler, const struct lvalue *pointer,
					struct decoder address);

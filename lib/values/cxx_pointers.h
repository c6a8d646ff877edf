// SPDX-License-Identifier: GPL-2.0-or-later
/* C++'s smart pointers and references, which are shown as their targets. For this folder only. */
#pragma once

#include "values/cxx_layouts.h"

/* The plain pointer in a smart one. False for any other object. */
bool cxx_plain_pointer(const struct cxx_object *object, struct lvalue *out);

cxx_compile_fn cxx_compile_smart_pointer;

/* It tells only whether a std::function is empty. */
cxx_compile_fn cxx_compile_function;

/* For a reference to a small class of the program's own, or to one that has a vtable. False for any
 * other. */
bool cxx_compile_referent(struct value_walk *walk, const struct lvalue *reference,
			  struct decoder *out);

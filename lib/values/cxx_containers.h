// SPDX-License-Identifier: GPL-2.0-or-later
/* The elements of C++'s strings and containers, for this folder only. */
#pragma once

#include "values/cxx_layouts.h"

/* One whose elements are not an array is shown as its size. */
cxx_compile_fn cxx_compile_container;

/* False unless the elements are an array in one known place. */
bool cxx_first_element(const struct cxx_object *object, struct lvalue *out);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The lengths of C++'s strings and containers, for this folder only. */
#pragma once

#include "values/cxx_layouts.h"

/*
 * False for an object that is no container. That of a CXX_SHORT_STRING is a choice between the
 * short form's and the long form's, in that order.
 */
cxx_compile_fn cxx_compile_length;

/* The length of an array or a span, if that is part of its type. */
bool cxx_find_extent(const struct cxx_object *object, uint64_t *out);

/* What the first member points to; NULL if it is no pointer, or the size of that is not known. */
const struct type *cxx_element_type(const struct cxx_object *object);

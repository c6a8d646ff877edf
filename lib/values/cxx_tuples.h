// SPDX-License-Identifier: GPL-2.0-or-later
/* std::pair and std::tuple, for this folder only. */
#pragma once

#include "values/cxx_layouts.h"

cxx_compile_fn cxx_compile_pair;
cxx_compile_fn cxx_compile_tuple;

/* False if the member is no tuple. The offset is from the start of what has that member. */
bool cxx_tuple_head(const struct member *tuple, struct member *out);

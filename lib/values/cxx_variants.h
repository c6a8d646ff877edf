// SPDX-License-Identifier: GPL-2.0-or-later
/* std::optional and std::variant, for this folder only. */
#pragma once

#include "values/cxx_layouts.h"

cxx_compile_fn cxx_compile_optional;
cxx_compile_fn cxx_compile_variant;

// SPDX-License-Identifier: GPL-2.0-or-later
/* Each language's spans of time, for conditions such as d > 1s. For this folder only. */
#pragma once

#include "values/lvalue.h"

extern const struct type nanoseconds_type;

/* If the value is a span of time, or points to one, `out` is its number of nanoseconds. */
bool time_values_ns(const struct lvalue *value, struct arena *arena, struct lvalue *out);

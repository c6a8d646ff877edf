// SPDX-License-Identifier: GPL-2.0-or-later
/* What len() gives. For this folder only. */
#pragma once

#include "values/fetch.h"
#include "values/lvalue.h"

/*
 * Of an array, a string, a slice or a container, or of one that the value points to. False if it
 * is none of them. `out` may be `value`.
 */
bool lengths_of(const struct lvalue *value, const struct fetch_limits *limits, struct arena *arena,
		struct lvalue *out);

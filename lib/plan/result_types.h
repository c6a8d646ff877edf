// SPDX-License-Identifier: GPL-2.0-or-later
/* The results of functions that have no debug information, for this folder only. */
#pragma once

#include "dwarf/scope.h"
#include "match/select.h"
#include "values/fetch.h"

/* Types the result of an unknown scope where the raw register would mislead: a float, or void. */
void result_types_infer(const struct match *match, const struct fetch_limits *limits,
			struct scope *scope);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs of bytes that have a length and no terminator, taken as text. For this folder only. */
#pragma once

#include "values/lvalue.h"

/*
 * If the value is such a run or points to one, makes it text of that length, with a type from
 * `arena`. Otherwise it returns false, and the value is unchanged.
 */
bool byte_strings_retype(struct lvalue *value, struct arena *arena);

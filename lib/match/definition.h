// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a match comes from: by Go's table, or else by debug information. For this folder only. */
#pragma once

#include "match/select.h"

/* The source file of a function or an inlined instance, or NULL. It lasts as long as the binary. */
const char *definition_path(const struct match *match);

/* Whether it has no body in the source: a thunk, a wrapper, an implicit constructor. */
bool definition_is_generated(const struct match *match);

/* Whether it only passes its calls on to the function that it is named after. */
bool definition_is_thunk(struct binary *binary, const struct symbol *symbol);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The type that a cast names. For this folder only. */
#pragma once

#include "dwarf/scope.h"
#include "values/request.h"

/* Of --proto, of the scope's debug information, or of C itself. An error gives the column. */
bool cast_types_find(const struct expr *cast, struct request *request, const struct scope *scope,
		     const struct type **out, struct error *err);

/* Of C itself; NULL if it needs the program's types. */
const struct type *cast_types_standard(const struct expr *cast, struct arena *arena);

/* Whether it is well formed, whatever its names turn out to mean. */
bool cast_types_check(const struct expr *cast, struct request *request, struct error *err);

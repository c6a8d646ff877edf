// SPDX-License-Identifier: GPL-2.0-or-later
/* Compiles a value of --by or --total for one scope, for this folder only. */
#pragma once

#include "values/condition_compile.h"

/*
 * Adds it to what the entry shows, or to what is read after the call. If it does not resolve, what
 * is added is unavailable. A plain dur, pid or tid adds nothing, since the event has it.
 */
bool grouping_compile(struct condition_compiler *context, const struct requested_expr *requested);

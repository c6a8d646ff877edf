// SPDX-License-Identifier: GPL-2.0-or-later
/* The results of functions that have no debug information, for this folder only. */
#pragma once

#include "dwarf/scope.h"
#include "match/select.h"

/* Gives a scope that is not known a result, if it is known that the result register would mislead.
 */
void result_types_infer(const struct match *match, struct scope *scope);

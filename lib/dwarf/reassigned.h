// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * If a function's first act is to change a parameter, DWARF may describe only its new value, from
 * the entry on. These drop the locations that show signs of that. For this folder only.
 */
#pragma once

#include "dwarf/scope.h"

/* In a location list of LLVM, a constant or a sum is not what was passed. */
void reassigned_drop_computed(struct location *location);

/*
 * Parameters that share a register or a place on the stack, from `first` on. Where arguments are
 * sure to take the registers in order, whichever are left out, also those that do not.
 */
void reassigned_drop_copies(variable_vector *parameters, size_t first, bool is_in_order);

/* Parameters that are said to be the same constant, of which only one may have been passed it. */
void reassigned_drop_same_constants(variable_vector *parameters);

/* The lowest bit of a register is how a bool is described, but of a number it follows x &= 1. */
void reassigned_drop_masked(struct variable *parameter);

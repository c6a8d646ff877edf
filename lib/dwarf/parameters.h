// SPDX-License-Identifier: GPL-2.0-or-later
/* The parameters of a function or an inlined instance, for this folder only. */
#pragma once

#include "dwarf/die.h"

typedef VECTOR(Dwarf_Die) parameter_vector;

/*
 * In the order of the source, though a copy of a function may list them in another. One that the
 * copy leaves out is given as its abstract entry, which has no location. Go's results follow.
 */
parameter_vector parameters_of(Dwarf_Die *function);

bool parameters_are_variadic(Dwarf_Die *function);

/* Whether a function that is declared to return `auto` returns nothing. */
bool parameters_deduce_void(Dwarf_Die *function);

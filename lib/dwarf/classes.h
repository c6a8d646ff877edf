// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises non-trivial C++ classes, strings and slices, for this folder only. */
#pragma once

#include "dwarf/die.h"
#include "dwarf/type.h"

/* Whether C++ passes it by a hidden reference. Its members must have been read. */
bool class_is_nontrivial(Dwarf_Die *die, const struct type *type);

/* Sets the sequence of a string or a slice, and completes one that is only declared. */
void class_recognise(Dwarf_Die *die, struct type *type);

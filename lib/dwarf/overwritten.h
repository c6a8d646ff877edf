// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What optimised Rust overwrites before reading it, the caller need not have stored: an argument
 * that is passed by its address, or the target of a reference. For this folder only.
 */
#pragma once

#include "dwarf/die.h"
#include "dwarf/scope.h"

/* Drops the location of a parameter of the first kind, and marks one of the second. */
void overwritten_drop(struct scope *scope, Dwarf_Die *function);

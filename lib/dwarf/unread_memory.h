// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What optimised Rust never reads, or overwrites first, the caller need not have stored: an
 * argument that is passed by its address, or the target of a reference. For this folder only.
 */
#pragma once

#include "dwarf/die.h"
#include "dwarf/scope.h"

/* Drops the location of a parameter of the first kind, and sets `stale_loads` for the second. */
void unread_memory_mark(struct scope *scope, Dwarf_Die *function);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Identical code folding (ICF), by the compiler or the linker. Twins are the functions that share
 * one copy. Each keeps its symbol and its DIE, but often only one DIE keeps the address. For this
 * folder only.
 */
#pragma once

#include "binary/symbols.h"
#include "dwarf/die.h"

/*
 * The DIE of the function that `symbol` names. A mere alias has none of its own, and gets that of
 * its address. False if there is none, or no telling which.
 */
bool icf_by_symbol(struct binary *binary, struct symbol *symbol, Dwarf_Die *out);

/* The same for the most public symbol at `vaddr` with this source name, or else for `vaddr`. */
bool icf_by_name(struct binary *binary, uint64_t vaddr, const char *name, Dwarf_Die *out);

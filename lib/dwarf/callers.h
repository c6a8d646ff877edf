// SPDX-License-Identifier: GPL-2.0-or-later
/* What the callers of a function pass it, and do with its result, for this folder only. */
#pragma once

#include "code/xrefs.h"
#include "dwarf/die.h"

/*
 * A compiler that knows every caller drops a result that none uses, and does not say so. True if a
 * caller is seen to use `reg`, or if the function is only called through pointers.
 */
bool callers_use_result(struct binary *binary, uint64_t vaddr, int reg);

/* At most `limit` of the direct calls and long jumps to a function, and every short jump. */
xref_vector callers_find(struct binary *binary, uint64_t vaddr, size_t limit);

/*
 * Whether every direct caller was compiled without sight of the function's body, and so passes
 * even the arguments that it never reads.
 */
bool callers_are_compiled_apart(struct binary *binary, Dwarf_Die *function, uint64_t vaddr);

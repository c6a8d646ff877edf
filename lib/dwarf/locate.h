// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the entry of a variable's location list that holds at a moment. For this folder only. */
#pragma once

#include "dwarf/location_expr.h"

enum described {
	DESCRIBED_NOT, /* nothing is said about this moment */
	DESCRIBED_CONSTANT,
	DESCRIBED_ONCE, /* one description for the whole function, which ignores its prologue */
	DESCRIBED_HERE,
	DESCRIBED_SOON, /* from a few instructions after the entry */
};

/* Moves the moment into `function`, whose entry is or was folded to `entry_vaddr`. */
void moment_set_function(struct moment *moment, Dwarf_Die *function, uint64_t entry_vaddr);

/* Of at most the first `size` bytes of the function at `vaddr`. */
void locate_read_prologue(struct binary *binary, uint64_t vaddr, size_t size, struct prologue *out);

enum described locate(const struct moment *moment, Dwarf_Die *variable, struct location *out);

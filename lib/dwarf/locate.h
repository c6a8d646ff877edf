// SPDX-License-Identifier: GPL-2.0-or-later
/* From DWARF's location descriptions to what the kernel can fetch, for this folder only. */
#pragma once

#include "arch/prologue.h"
#include "dwarf/die.h"

/* Statements that have no code of their own share an address; gcc numbers them as views. */
#define LAST_VIEW UINT32_MAX

struct moment {
	struct binary *binary;
	Dwarf_Die function; /* the one that has the frame */
	uint64_t vaddr;
	uint32_t view;
	uint64_t twin_vaddr; /* its entry, if the function's own code was discarded for a twin's */
	bool is_in_prologue; /* past the entry, but the parameters may not be in the frame yet */
	const struct prologue *prologue; /* only at the function's entry */
};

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

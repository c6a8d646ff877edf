// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbolic execution of a prologue: the part that all processors share. For this folder only. */
#pragma once

#include "arch/prologue.h"

struct emulator {
	struct piece registers[TRACKED_REGISTERS]; /* `size` says how many bytes are good */
	bool is_written[TRACKED_REGISTERS];
	bool is_frame_built;
	bool has_sized_frame; /* by a subtraction */
	struct prologue *out;
};

struct emulator emulator_at_entry(int register_count, struct prologue *out);

bool emulator_is_on_stack(const struct piece *address);
struct piece emulator_address(const struct emulator *emulator, int base, int64_t offset);
struct piece emulator_load(const struct emulator *emulator, struct piece address);
void emulator_store(struct emulator *emulator, struct piece address, struct piece value,
		    size_t size);
void emulator_set(struct emulator *emulator, int reg, struct piece value);

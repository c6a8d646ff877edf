// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers and the stack while a prologue is followed, on any processor. For this folder only. */
#pragma once

#include "arch/prologue.h"

struct machine {
	struct piece registers[GENERAL_REGISTERS]; /* `size` says how many bytes are good */
	uint64_t written;
	bool is_frame_built;
	struct prologue *out;
};

struct machine machine_at_entry(int register_count, struct prologue *out);

bool machine_is_on_stack(const struct piece *address);
struct piece machine_address(const struct machine *machine, int base, int64_t offset);
struct piece machine_load(const struct machine *machine, struct piece address);
void machine_store(struct machine *machine, struct piece address, struct piece value, size_t size);
void machine_set(struct machine *machine, int reg, struct piece value);

/* Whether this instruction settles what becomes of the value in `reg`, and how. */
bool machine_touches(const uint8_t *code, size_t size, int reg, enum result_use *use);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a function's first instructions put its arguments. Debug information often gives only the
 * place in the frame where a parameter will be once they have run.
 */
#pragma once

#include "arch/location.h"

enum {
	GENERAL_REGISTERS = 32,
	TRACKED_REGISTERS = FLOAT_HIGH, /* those and the low halves of the SIMD registers */
	MAX_SPILLS = 48,
	PROLOGUE_BYTES = 512,
};

/* All in terms of the registers at the entry. */
struct prologue {
	/* The first thing that is put in each register; for the stack and frame ones, the last. */
	struct piece registers[TRACKED_REGISTERS];
	/* A piece's offset is from the stack pointer. The earliest store comes first. */
	struct piece spills[MAX_SPILLS];
	size_t spill_count;
	struct piece final[TRACKED_REGISTERS]; /* what the registers hold where it stopped */
	size_t length;
	bool may_build_later; /* it branches before it has touched the stack */
};

/* Follows the code at a function's entry as far as its first jump or call. */
void prologue_read(const uint8_t *code, size_t size, struct prologue *out);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The windows that were chosen, as they pass from windows.c to window_stubs.c. */
#pragma once

#include "arch/arch.h"
#include "engine/jump/windows.h"

enum window_kind {
	WINDOW_JUMP,
	WINDOW_HOP,
	WINDOW_CALL,
	WINDOW_EMPTY, /* it replaces nothing: only other stubs lead to its stub */
};

struct code_window {
	struct range vaddrs;
	struct range unit;  /* only branches within this go to labels */
	uint64_t pad_vaddr; /* of a hop */
	size_t first_step;
	size_t first_original;
	uint32_t step_count;
	enum window_kind kind;
	bool runs_on; /* into the code at its end */
};

/* A displaced instruction, or in an empty window the place before one that stays. */
struct window_step {
	uint64_t vaddr;
	uint32_t first_hit, hit_count;
	uint32_t early_hit_count; /* the first so many are not for the function's own branches */
	uint8_t length;
	uint8_t code[MAX_INSTRUCTION_SIZE];
	bool is_label; /* branches in the stubs come here, and not to its address */
};

struct windows {
	VECTOR(struct code_window) windows; /* in order of address */
	VECTOR(struct window_step) steps;   /* the same */
	VECTOR(size_t) hits;		    /* the indexes of requests */
	struct buffer originals; /* the bytes that each window replaces, and then its pad's */
};

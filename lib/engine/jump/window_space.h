// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives out a file's code to windows, so that nothing enters one but at its first byte. */
#pragma once

#include "code/code_map.h"

/* What has become of each byte. */
enum {
	USE_TAKEN = 1,	       /* it is in a window */
	USE_HEAD = 2,	       /* the first of one */
	USE_HOP = 4,	       /* the first of one that has only a short jump, to a pad */
	USE_CALL = 8,	       /* in one that is a call to the stub */
	USE_PAD = 16,	       /* part of the jump that a hop leads to */
	USE_BRANCHED = 32,     /* the function's branches to it lead to its place in the stubs */
	USE_DIVERTED = 64,     /* so does every way to it, whether or not it is in a window */
	USE_READS_BELOW = 128, /* a hit there reads below the stack pointer */
};

struct hop {
	uint64_t vaddr, pad_vaddr;
};

struct use_change {
	uint32_t offset;
	uint8_t before;
};

struct window_space {
	struct code_map *map;
	uint8_t *uses;
	VECTOR(struct hop) hops;

	const struct code_unit *unit; /* in which windows are being placed */
	bool is_go, is_go_assembly;
	bool pins_faults;
	VECTOR(struct use_change) changes; /* for undoing an attempt */
	unsigned attempts_left;
};

/* The ways to make a window. */
enum {
	WAY_FAULTING = 1, /* displace instructions that may fault, where that is harmless */
	WAY_CALL = 2,	  /* a call to the stub */
	WAY_HOP = 4,	  /* a short jump, to a pad in padding or in another window */
	WAY_MOVE = 8,	  /* move the branches that lead into it */
	WAY_ROOM = 16,	  /* displace a neighbour, to make room for a pad */
};

void window_space_open(struct window_space *space, struct code_map *map);
void window_space_free(struct window_space *space);

#define window_space_free_by_scope window_space_free

/* The calls below are about this unit, which has been prepared. */
void window_space_enter(struct window_space *space, const struct code_unit *unit);

/*
 * Sees to it that control passes through the stubs whenever it comes to the instruction at `vaddr`.
 * With `splits`, the function's own branches must also come by another way than the rest, and the
 * instruction is displaced. On failure nothing has changed.
 */
bool window_space_serve(struct window_space *space, uint64_t vaddr, bool splits, unsigned ways);

/* Why the instruction at `vaddr` cannot be served. */
const char *window_space_refusal(const struct window_space *space, uint64_t vaddr);

static inline uint8_t *window_space_use(const struct window_space *space, uint64_t vaddr)
{
	return space->uses + (vaddr - space->map->image.vaddrs.start);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a hit keeps the program's registers, for unwinding a thread that a signal stopped in one.
 * They are known by the stack pointer among them, which is wiped when the hit is over.
 */
#pragma once

#include "arch/stack.h"

struct stub_frame_facts {
	size_t size;	 /* of the saved registers, which are by DWARF number */
	size_t way_back; /* where among or after them the return address into the stub is */
	size_t pushed;	 /* by the stub and its call, between them and the red zone */
};

extern const struct stub_frame_facts stub_frame_facts;

enum entry_phase {
	ENTRY_ELSEWHERE,
	ENTRY_BARE,   /* the stack is as the stub's call left it */
	ENTRY_FRAMED, /* the stack pointer is at the room for the saved registers */
};

/* Of a thread that is about to run the instruction at this offset of the recorder. */
enum entry_phase arch_entry_phase(const uint8_t *recorder, size_t offset);

/* What a hit has done to the stack when it is at some instruction of its own. */
struct hit_progress {
	size_t depth;	  /* how far it has moved the stack pointer down */
	size_t link_slot; /* where above that the link register is; 0 while it is in place */
};

struct hit_progress arch_hit_progress(size_t offset, unsigned red_zone);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes the jumps into and out of stubs, and rewrites instructions to run in one. */
#pragma once

#include "arch/skim.h"
#include "base/buffer.h"

struct jump_facts {
	uint8_t jump_size;
	uint8_t hop_size;	/* of a short jump, or 0 if there is none */
	uint8_t hop_reach;	/* from its end: this far back, and one less forward */
	uint8_t max_call_size;	/* a call can be made of any size from jump_size to this */
	uint8_t max_moved_size; /* the most that any function below appends */
	uint8_t trap;		/* fills what is left of a window */
};

extern const struct jump_facts jump_facts;

/* Code that is being written, and the address that its first byte will have. */
struct assembly {
	struct buffer *code;
	uint64_t address;
};

/*
 * Appends the equal of an instruction that is neither pinned nor a call, which was skimmed at the
 * address `from`. If it has a target, the result ends in a jump for arch_aim(). False if something
 * is out of reach.
 */
bool arch_relocate(struct assembly out, const uint8_t *code, uint64_t from,
		   const struct skimmed *instruction);

/* Appends a jump for arch_aim(). */
void arch_add_jump(struct buffer *code);

/* The same for a call that is `size` bytes long. */
void arch_add_call(struct buffer *code, size_t size);

void arch_add_hop(struct buffer *code, uint64_t from, uint64_t to);

/* Sets the target of the jump or call that ends at the offset `end`. False if it is out of reach.
 */
bool arch_aim(struct assembly out, size_t end, uint64_t target);

/* Whether arch_finish_call() can stand in for this call. */
bool arch_can_finish_call(const uint8_t *code, const struct skimmed *call);

/* Begins a stub that was called: puts the stack pointer back to where it was. */
void arch_begin_called_stub(struct buffer *code);

/* Ends such a stub as the call would go on, with its return address; else as arch_relocate(). */
bool arch_finish_call(struct assembly out, const uint8_t *code, uint64_t from,
		      const struct skimmed *call);

/* Appends the instruction as a disassembler would show it, or else its bytes. */
void arch_format(struct buffer *out, const uint8_t *code, size_t size, uint64_t vaddr);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A quick look at instructions: where they lead, and whether they can run at another address. */
#pragma once

#include "arch/arch.h"

struct skimmed {
	uint64_t target;  /* of a direct call, jump or branch */
	uint64_t address; /* that it names relative to itself, or 0 */
	uint64_t number;  /* an immediate that is wide enough for an address, or 0 */
	uint8_t length;
	uint8_t flow;	   /* enum flow */
	uint8_t exclusive; /* enum exclusive */
	uint8_t data_size; /* the most that it accesses at `address`; 0 if it only computes that */
	uint8_t field_offset; /* of the distance to `address`, where that has bytes of its own */
	bool is_indirect;
	bool is_padding;	/* a nop, or a trap that fills gaps */
	bool is_branch_marker;	/* endbr64, bti or what stands for it: indirect branches need it */
	bool is_pinned;		/* it works only at its own address */
	bool may_fault;		/* other than by overflowing the stack */
	bool may_trap_on_float; /* if the program has unmasked such exceptions */
	bool is_go_stack_check; /* which cannot fault in Go code */
	bool is_in_goroutine;	/* what it accesses, if the goroutine register holds one */
	bool is_below_stack;	/* it may use memory below the stack pointer */
};

/* `code` holds the `size` bytes that are at `vaddr`. False if they are not an instruction. */
bool arch_skim(const uint8_t *code, size_t size, uint64_t vaddr, struct skimmed *out);

/*
 * Whether the indirect jump at `jump` goes to a sum, as through a table of offsets. `starts` has
 * the offsets in `code` of the `count` instructions that run on into it, the nearest first.
 */
bool arch_jumps_to_sum(const uint8_t *code, size_t jump, const size_t *starts, size_t count);

/*
 * Each looks at the `size` bytes before the `end` of a system call, and says how many are a certain
 * sequence, or 0. One is the return from a signal handler, which unwinders know by sight. The other
 * is a cancellation point of musl or glibc, where a signal handler tests the program counter.
 */
size_t arch_sigreturn_size(const uint8_t *end, size_t size);
size_t arch_cancellation_size(const uint8_t *end, size_t size);

/* Whether the bytes could include a call. */
bool arch_may_have_call(const uint8_t *code, size_t size);

enum mention_kind {
	MENTION_BRANCH,
	MENTION_ADDRESS, /* computed from the instruction's own */
	MENTION_NUMBER,
};

struct mention_scan {
	void (*found)(void *context, uint64_t from, uint64_t to, enum mention_kind kind);
	void *context;
	bool wants_numbers;
};

/*
 * Reports all that could name an address further off than SHORT_REACH, in bytes that have not been
 * split into instructions. SCAN_SLACK more bytes must be readable.
 */
void arch_scan_mentions(const struct mention_scan *scan, const uint8_t *code, size_t size,
			uint64_t vaddr);

enum {
	SHORT_REACH = 144,
	SCAN_SLACK = 32
};

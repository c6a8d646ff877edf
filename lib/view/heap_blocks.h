// SPDX-License-Identifier: GPL-2.0-or-later
/* The blocks that processes have allocated and not freed, and their totals by stack. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "trace/event.h"

enum {
	MAX_HEAP_BLOCKS = 2000000,
	MAX_HEAP_STACKS = 100000,
	MAX_HEAP_FRAMES = 4000000, /* of all stacks together */
};

struct heap_total {
	uint64_t bytes;
	uint64_t count;
};

/* It lasts while it has blocks, or is held. */
struct heap_stack {
	struct heap_total total;
	struct backtrace backtrace;
	uint64_t hash;
	uint32_t index;
	uint32_t holds;
	const struct stack_frame *frames[];
};

struct heap_block {
	uint64_t address;
	uint64_t size;
	struct heap_stack *stack; /* NULL if there is no such block */
};

struct heap_blocks {
	VECTOR(struct heap_stack *) stacks; /* by index, with NULL for those that are gone */
	struct heap_stack *other;	    /* stands for all that there was no room for */
	struct heap_total untracked;	    /* the blocks that there was no room for */
	uint64_t replaced;		    /* blocks whose address was handed out again */

	/* Private. */
	struct map processes;
	struct map stacks_by_hash;
	VECTOR(uint32_t) spare_indexes;
	size_t block_count, frame_count, ended_count;
};

void heap_blocks_init(struct heap_blocks *heap);

/* Each hold of a stack ends with heap_blocks_add() or heap_blocks_release(). */
struct heap_stack *heap_blocks_hold(struct heap_blocks *heap, const struct backtrace *backtrace);
void heap_blocks_release(struct heap_blocks *heap, struct heap_stack *stack);

void heap_blocks_add(struct heap_blocks *heap, pid_t pid, struct heap_block block);

/* Removes the block, if it is known, and holds its stack. */
struct heap_block heap_blocks_take(struct heap_blocks *heap, pid_t pid, uint64_t address);

/* Its first thread has ended. The blocks stay in the totals, and the other threads may free them.
 */
void heap_blocks_end_leader(struct heap_blocks *heap, pid_t pid);

/* Its first thread is running, so any process that had this id and has ended was another. */
void heap_blocks_see_leader(struct heap_blocks *heap, pid_t pid);

/* Its blocks are gone with its memory. */
void heap_blocks_exec(struct heap_blocks *heap, pid_t pid);

void heap_blocks_free(struct heap_blocks *heap);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The frames of the stacks that the recorder has walked. A hot function has the same few, often. */
#pragma once

#include "base/arena.h"
#include "process/mapped_files.h"
#include "unwind/unwind.h"

struct walked_stack {
	uint64_t pc;
	uint32_t layout; /* its number */
	bool is_entry;
	struct unwind_returns returns;
};

/* A zeroed one is empty. */
struct walked_stacks {
	struct map known; /* by their hashes */
	struct arena arena;
	size_t size; /* of what is in that */
	struct unwinder unwinder;
};

/* `files` are those of its layout. The result lasts until the next call. */
const struct backtrace *walked_stacks_name(struct walked_stacks *stacks,
					   const struct walked_stack *stack,
					   const loaded_vector *files);

void walked_stacks_free(struct walked_stacks *stacks);

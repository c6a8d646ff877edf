// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copies a thread's registers and stack, in the way that disturbs it least. One that sleeps is read
 * through /proc, which has only some of the registers. One that runs is sampled by perf, which has
 * only the top of the stack. Only where those will not do is it stopped; see thread_stop.h.
 */
#pragma once

#include "arch/stack.h"
#include "base/buffer.h"
#include "process/maps.h"

enum {
	SHORT_STACK_COPY = 60 << 10, /* perf's records have a size of 16 bits */
	LONG_STACK_COPY = 8 << 20,
};

/* Set the first two, and zero the rest. */
struct thread_copy {
	pid_t tid;
	size_t limit; /* of the stack: one of those sizes */
	char state;   /* as ps shows it */
	uint64_t time_ns;
	uint64_t registers[UNWIND_REGISTERS];
	uint64_t known; /* their REGISTER_BITs; 0 for a worker of the kernel's, as io_uring has */
	struct buffer stack; /* from the stack pointer up */
};

/* `mappings` has those of data too. On failure the last copy stays. The error is a reason, and its
 * code ESRCH if the thread ended.
 */
bool thread_copy_take(struct thread_copy *copy, const mapping_vector *mappings, struct error *err);

/* How much of a stack a copy can have. */
size_t thread_copy_size(const struct thread_copy *copy, const mapping_vector *mappings,
			uint64_t stack_pointer);

/* For this folder: takes these as all the registers and the stack. */
void thread_copy_fill(struct thread_copy *copy, const uint64_t registers[UNWIND_REGISTERS],
		      const void *stack, size_t size);

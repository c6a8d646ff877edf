// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Every system call that the recorder makes. Under a seccomp filter of the program's own they fail
 * unmade. For this folder only.
 */
#pragma once

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

/* As the thread's own PID namespace numbers it, or 0. */
uint32_t kernel_tid(struct space_state *space);

/* Half 0 or 1 of the thread's name. */
bool kernel_comm(struct space_state *space, unsigned half, uint64_t *out);

/* With TIME_IS_NS, or 0. */
uint64_t kernel_time(struct space_state *space);

/*
 * How many of the bytes could be read; -1 if the kernel could not be asked. `tid` is what
 * kernel_tid() has given in this hit, or 0 for it to ask. An id that is kept for longer might be
 * another process's, after a fork.
 */
long kernel_read_as(struct space_state *space, uint64_t address, void *bytes, size_t size,
		    uint32_t tid);

static inline long kernel_read(struct space_state *space, uint64_t address, void *bytes,
			       size_t size)
{
	return kernel_read_as(space, address, bytes, size, 0);
}

/* Sends this thread SIGURG, for utrace to undo the hit. Then it does not return. */
void kernel_yield(struct space_state *space, const uint64_t *registers, uint64_t name);

/* A short wait, which ends early once the word has another value and is woken. */
void kernel_wait(struct space_state *space, const uint32_t *word, uint32_t value);

void kernel_wake(struct space_state *space, uint32_t *word);

#pragma GCC visibility pop

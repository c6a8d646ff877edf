// SPDX-License-Identifier: GPL-2.0-or-later
/* How the recorder wakes utrace, and waits for it. Every wait ends. For this folder only. */
#pragma once

#include <linux/futex.h>

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)

static inline bool waiting_is_vain(const struct ring_header *ring)
{
	return LOAD(ring->reader) & FUTEX_OWNER_DIED;
}

void waiting_ring_bell(struct space_state *space);

/* For the lane's tail to move on from `tail`. False if the reader is not seen to advance. */
bool waiting_for_room(struct space_state *space, struct lane *lane, uint64_t tail);

/* For utrace to stop this thread at its next system calls. `tid` is 0 if it is not known. */
void waiting_summon(struct space_state *space, uint32_t tid, uint32_t flags);

/* For utrace to clear `forker` in this new child. */
void waiting_to_be_found(struct space_state *space);

/* From now on, the recorder makes no system call in any thread. */
void waiting_enter_sandbox(struct space_state *space);

#pragma GCC visibility pop

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the calls that fail --if out of the ring. For this folder only.
 *
 * The reader learns from a rejected call too: that the frames below it are dead, or that the
 * function which jumped to it returns when it does. So a hit is skipped only where it would tell
 * nothing. If the last record of a thread or goroutine was a return, no frame is open at that
 * position or below: that is its floor. A rejected call below the floor is skipped. Any other is
 * recorded blank, with no value that takes a load, so that the reader rejects it too; and its
 * return sets a new floor.
 *
 * A switch of stacks that no hook sees leaves a floor that is wrong. So an exit is skipped only if
 * the last entry at its very position was, which is marked in a table of its own. Both tables may
 * forget, and then a hit is recorded.
 */
#pragma once

#include "recorder/machine.h"

enum gate_verdict {
	GATE_RECORD,
	GATE_RECORD_BLANK,
	GATE_SKIP,
};

/* Once a call has been rejected, every hit must go through the gate. */
static inline bool gate_is_needed(const struct space_state *space,
				  const struct site_descriptor *site)
{
	return site->first_test || __atomic_load_n(&space->has_rejected, __ATOMIC_RELAXED);
}

__attribute__((visibility("hidden"))) enum gate_verdict
gate_judge(struct space_state *space, const struct site_descriptor *site,
	   const uint64_t *registers);

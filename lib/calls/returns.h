// SPDX-License-Identifier: GPL-2.0-or-later
/* Which probe, if any, will see the return of a call that has jumped. For this folder only. */
#pragma once

#include "calls/state.h"

/* Whether the frame's return address is probed now. */
bool returns_seen_at_site(const struct calls *calls, const struct frame *frame);

/* Whether it has been for all of the call, so that no return can have gone unseen. */
bool returns_seen_at_site_since_entry(const struct calls *calls, const struct frame *frame);

/* Whether the exits of the function that it has gone to are. */
bool returns_seen_at_exits(const struct calls *calls, const struct frame *frame);

/*
 * Imports are bound to their libraries' exits once, at the start. Run again with another
 * environment, the program may call other code, whose return nothing sees.
 */
bool returns_may_be_rebound(const struct calls *calls, const struct process *process,
			    const struct traced *traced);

/* Remembers the call site of a frame that has made a tail call. */
void returns_note_caller(struct calls *calls, const struct frame *frame);

/* Probes have been withdrawn: each frame that relied on them turns to others, or is given up. */
void returns_review(struct calls *calls, struct stack *stack);

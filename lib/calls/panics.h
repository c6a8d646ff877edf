// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which panic unwinds a goroutine's frames. For this folder only.
 *
 * Deferred calls run on top of the frames that are panicking, and may panic and recover in turn. No
 * frame dies until a recovery, or the end of the program, and it is the latest panic that ends it.
 */
#pragma once

#include "calls/state.h"

void panics_start(struct calls *calls, struct stack *stack, uint64_t position,
		  const struct record *record, const struct action *action);

/* The value of the latest panic, if that began at `position` or deeper; or NULL. */
const struct value *panics_latest(const struct stack *stack, uint64_t position);

/* Forgets those that began at `position` or deeper. */
void panics_end(struct stack *stack, uint64_t position);

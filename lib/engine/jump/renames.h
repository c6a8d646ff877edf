// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes records of the threads' new names. A thread is held as it renames itself, so that time is
 * exact. One that another renames, through /proc, is found by polling.
 */
#pragma once

#include "engine/jump/jump_state.h"

/* The held thread is new, or has just renamed itself. */
void renames_note(struct jump_engine *jump, struct patched_thread *thread);

/* A new name dates from the last look, or else from the first record that is still unread. */
void renames_look(struct jump_engine *jump, struct patched_thread *thread);

/* Looks at those that are due. Returns the time up to which the records may then be read. */
uint64_t renames_poll(struct jump_engine *jump);

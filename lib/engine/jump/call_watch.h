// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Answers a thread's summons by stopping it at its next system calls, and acts on the one that it
 * summoned utrace for. See recorder/watched_calls.h.
 */
#pragma once

#include "engine/jump/jump_state.h"

/* Brings the threads that are waiting to a stop. */
void call_watch_take_summons(struct jump_engine *jump);

/* The thread is stopped with a signal. */
void call_watch_note_signal(struct patched_thread *thread);

/* As `at_call` and `resuming` in struct follow_observer. */
void call_watch_note(struct jump_engine *jump, struct patched_thread *thread,
		     const struct system_call *call);
bool call_watch_resume(struct patched_thread *thread);

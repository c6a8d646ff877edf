// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Answers a thread's summons by stopping it at its next system calls, and acts on the one that it
 * summoned utrace for. See recorder/watched_calls.h.
 */
#pragma once

#include "engine/jump/jump_state.h"
#include "process/freeze.h"

/* Brings the threads that are waiting to a stop. */
void call_watch_take_summons(struct jump_engine *jump);

/* The thread is stopped with a signal. */
void call_watch_note_signal(struct patched_thread *thread);

/* The thread is stopped, and has just made a thread or a process. */
void call_watch_note_birth(const struct jump_engine *jump, struct patched_thread *maker);

/* All the threads of attached processes have been let go, even those that were being watched. */
void call_watch_note_release(struct jump_engine *jump);

/* As `at_call` and `resuming` in struct follow_observer. */
void call_watch_note(struct jump_engine *jump, struct patched_thread *thread,
		     const struct system_call *call);
enum follow_pace call_watch_resume(struct jump_engine *jump, struct patched_thread *thread);

/* Says so if its stubs can record nothing. */
void call_watch_warn_if_blind(struct jump_engine *jump, const struct patched_process *process);

/* After an attach: lets the threads go, but for those whose next call no hook would tell of. */
void call_watch_thaw(struct jump_engine *jump, frozen_vector *threads);

/* Before an attach, on x86-64: whether some thread is past the place where a hook will be. */
bool call_watch_may_keep(const frozen_vector *threads);

/* After one by another tracer, which has let all go: seizes them if they can hide their calls. */
void call_watch_take_over(struct jump_engine *jump, const frozen_vector *threads);

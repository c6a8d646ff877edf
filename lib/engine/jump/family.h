// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The program and its descendants: which threads there are, in which address spaces. A hit knows
 * only its thread pointer, so each thread's is entered in its space before it runs.
 */
#pragma once

#include "engine/jump/jump_state.h"
#include "process/freeze.h"

/* For the program, and at each exec: a process of one thread, in a new and empty space. */
struct patched_thread *family_begin_program(struct jump_engine *jump, pid_t pid);

/* For a running process, whose threads are all stopped. Its space is empty too. */
struct patched_process *family_attach(struct jump_engine *jump, pid_t pid,
				      const frozen_vector *threads);

/* As in struct follow_observer. */
void family_add_thread(struct jump_engine *jump, pid_t parent, pid_t pid, pid_t tid);
void family_end_thread(struct jump_engine *jump, pid_t tid, int status);

/* The held thread may have a new thread pointer. */
void family_update_thread(struct jump_engine *jump, struct patched_thread *thread);

/* The space has been given a ring. `old` is the one that it had, or NULL. */
void family_join_ring(struct jump_engine *jump, const struct space *space, struct shared_ring *old);

/* ptrace will tell no more of the process. */
void family_let_go(struct jump_engine *jump, struct patched_process *process);

/* The same, with a warning, for one that is to have another tracer. */
void family_give_to_tracer(struct jump_engine *jump, struct patched_process *process);

/* The same for any other cause, which follows "process N" in the warning. */
void family_lose(struct jump_engine *jump, struct patched_process *process, const char *cause);

/* Says that it is let go so that its program gets its privileges. */
void family_warn_of_set_uid(struct jump_engine *jump, const struct patched_process *process);

/* Lets go of the attached processes that have given up waiting for an answer. */
void family_note_unanswered(struct jump_engine *jump);

/* Notices the ends of the threads that are not under ptrace. */
void family_look_after_let_go(struct jump_engine *jump);

/* Whether any thread that is traced is alive. */
bool family_has_threads(const struct jump_engine *jump);

void family_free(struct jump_engine *jump);

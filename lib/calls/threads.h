// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads and processes that have records, for this folder only. */
#pragma once

#include "calls/state.h"

struct thread *threads_look_up(struct calls *calls, const struct record *record);

/* The thread of a record, if it is at hand; or NULL. */
static inline struct thread *threads_recent(const struct calls *calls, const struct record *record)
{
	struct thread *thread = calls->recent_threads[(unsigned)record->tid % RECENT_THREADS];

	return thread && thread->tid == record->tid && thread->pid == record->pid ? thread : NULL;
}

/* The thread of a record, which is added if it is new. */
static inline struct thread *threads_of(struct calls *calls, const struct record *record)
{
	return threads_recent(calls, record) ?: threads_look_up(calls, record);
}

void threads_end(struct calls *calls, pid_t pid, pid_t tid);
void threads_exec(struct calls *calls, pid_t pid);
void threads_fork(struct calls *calls, pid_t parent, pid_t child);

/* Records were lost, so that no open call can be sure of its own return. */
void threads_doubt(struct calls *calls);

void threads_end_all(struct calls *calls);

void threads_each_stack(struct calls *calls, void (*visit)(struct calls *, struct stack *));

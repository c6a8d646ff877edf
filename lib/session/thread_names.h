// SPDX-License-Identifier: GPL-2.0-or-later
/* Each thread's name (comm) at the time of a record: from /proc at first, and then the records. */
#pragma once

#include "engine/record.h"
#include "process/target.h"

/* A zeroed one names no thread. */
struct thread_names {
	bool is_used;
	struct map by_tid; /* -> struct comm */
};

/* Reads the names of the threads that the run begins with, while they are there to be asked. */
void thread_names_begin(struct thread_names *names, const struct target *target);

/* Sets the `comm` of a hit or a point, and learns from the other records. */
void thread_names_note(struct thread_names *names, struct record *record);

void thread_names_free(struct thread_names *names);

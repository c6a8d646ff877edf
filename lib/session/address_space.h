// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each process had mapped at the time of the current record, so that its stacks can be unwound
 * however late they are read. A zeroed one knows of no process.
 */
#pragma once

#include "engine/record.h"
#include "process/mapped_files.h"
#include "trace/frame_table.h"
#include "unwind/unwind.h"

struct address_spaces {
	struct map by_process; /* pid -> process_space */
	bool is_used; /* stacks are wanted, so a process that calls exec is kept track of from then
			 on */
	bool has_warned_of_seccomp;
	struct frame_table generated_frames;
	struct unwinder unwinder;
	struct backtrace last;
};

/* Takes a process as it is now. */
void address_spaces_add(struct address_spaces *address_spaces, struct mapped_files *files,
			pid_t pid);

/*
 * The same, and reads ahead what nearly every stack needs. Reading it for the
 * first stack would take longer than a busy buffer lasts.
 */
void address_spaces_prepare(struct address_spaces *address_spaces, struct mapped_files *files,
			    pid_t pid);

void address_spaces_note(struct address_spaces *address_spaces, struct mapped_files *files,
			 const struct record *record);

/* The record must have a sample. The result lasts until the next call. */
const struct backtrace *address_spaces_unwind(struct address_spaces *address_spaces,
					      struct mapped_files *files,
					      const struct record *record);

/* The same, in a process that has been added. The time is by CLOCK_MONOTONIC. */
const struct backtrace *address_spaces_unwind_sample(struct address_spaces *address_spaces,
						     pid_t pid, uint64_t time_ns,
						     const struct unwind_sample *sample);

void address_spaces_free(struct address_spaces *address_spaces);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each process had mapped at the time of the record in hand, so that its stacks can be
 * unwound however late they are read. A zeroed one knows of no process.
 */
#pragma once

#include "engine/record.h"
#include "process/mapped_files.h"
#include "unwind/unwind.h"

struct spaces {
	struct map by_process; /* pid -> loaded_vector, in order of address */
	bool is_used; /* stacks are wanted, so a process that calls exec is kept track of from then
			 on */
	struct unwinder unwinder;
	struct backtrace last;
};

/*
 * Takes a process as it is now, and reads ahead what nearly every stack needs. Reading it for the
 * first stack would take longer than a busy buffer lasts.
 */
void spaces_prepare(struct spaces *spaces, struct files *files, pid_t pid);

void spaces_note(struct spaces *spaces, struct files *files, const struct record *record);

/* The record must have a sample. The result lasts until the next call. */
const struct backtrace *spaces_unwind(struct spaces *spaces, struct files *files,
				      const struct record *record);

void spaces_free(struct spaces *spaces);

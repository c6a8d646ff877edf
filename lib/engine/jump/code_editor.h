// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes the edits of stub_edition.h in a process whose threads are all stopped. */
#pragma once

#include "engine/jump/file_stubs.h"
#include "engine/jump/space.h"
#include "process/resume_points.h"

struct code_editor {
	pid_t tid;
	uint64_t run_id;
	mapping_vector mappings; /* raw */
	resume_point_vector points;
	int memory;
	bool may_borrow;	   /* for the caller to set; without it the error may be EAGAIN */
	struct borrowed *borrowed; /* thread `tid`, once it is needed */
};

static inline bool placed_file_is_behind(const struct placed_file *placed)
{
	return placed->stubs.end && placed->copy.skips < placed->copy.edition->skips.count;
}

/* `tid` is one of the threads. Close it either way. */
bool code_editor_open(struct code_editor *editor, const frozen_vector *threads, pid_t tid,
		      uint64_t run_id, struct error *err);

/* Makes the edits that the file lacks. It can be tried again after a failure. */
bool code_editor_update(struct code_editor *editor, struct placed_file *placed,
			const struct file_stubs *file, struct error *err);

void code_editor_close(struct code_editor *editor);

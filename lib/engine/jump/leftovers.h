// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the mappings that are to be taken out of a process: those of one run, and those of every
 * run that is over. Stubs point to their state and that to its ring, which says whether it is read.
 */
#pragma once

#include "process/resume_points.h"

typedef VECTOR(const struct mapping *) mapping_list;

struct leftovers {
	pid_t tid; /* one that is alive */
	int memory_fd;
	mapping_vector mappings; /* all of the process's, raw */
	mapping_list pages;	 /* in order of address */
	mapping_list stubs;
};

/* False, and errno, if the process's memory cannot be opened. Free `out` either way. */
bool leftovers_find(pid_t tid, uint64_t run_id, struct leftovers *out);

/*
 * What can be unmapped once the code is the files' again, in the order to do that in: the stubs
 * that no thread will go on in, and the states and rings that no other stubs need.
 */
void leftovers_list_unused(const struct leftovers *leftovers, const resume_point_vector *points,
			   mapping_list *out);

/* The one of `list` that has this address, or NULL. */
const struct mapping *leftovers_at(const mapping_list *list, uint64_t address);

void leftovers_free(struct leftovers *leftovers);

#define leftovers_free_by_scope leftovers_free

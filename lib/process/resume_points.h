// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the threads of a frozen process will go on, other than at a return address: at their own
 * program counters, and at those that are saved for the signal handlers that they are in.
 *
 * Stacks are searched for the kernel's frames, and not unwound, which would take every file's
 * tables and would fail in generated code. So a frame whose handler has returned is listed too, if
 * it lies in a local variable that has not been written yet. Moving such a point does no harm.
 */
#pragma once

#include "process/freeze.h"
#include "process/maps.h"

struct resume_point {
	pid_t tid;
	uint64_t pc;
	uint64_t saved_at; /* in a signal frame; 0 for the thread's own */
	bool is_in_call;   /* the kernel may yet move it back, to restart a system call */
};

typedef VECTOR(struct resume_point) resume_point_vector;

/* `mappings` includes data. No thread may be borrowed. It takes two system calls for most threads.
 */
void resume_points_list(const frozen_vector *threads, const mapping_vector *mappings,
			resume_point_vector *out);

/* Adds the signal frames between these addresses, but for those on a sigaltstack. */
void resume_points_search(pid_t tid, uint64_t start, uint64_t end, resume_point_vector *out);

/* Whether a thread is finishing the calls of a tracer that died, and so may go on anywhere. */
bool resume_points_has_borrowed(const resume_point_vector *points, const mapping_vector *mappings);

/* `memory_fd` is /proc/PID/mem. */
bool resume_point_move(struct resume_point *point, int memory_fd, uint64_t pc);

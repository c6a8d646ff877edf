// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A signal handler that preempts user-level threads leaves its frame on a stack that no thread is
 * on. Only a search of all the memory finds that, so it is made for programs that can do this.
 */
#pragma once

#include "process/resume_points.h"

/*
 * Ask before the process is stopped. Its program imports swapcontext, it handles a timer's signal,
 * and it is small enough to be searched in some tens of milliseconds.
 */
bool switched_stacks_are_likely(pid_t pid);

/* Adds the signal frames in its private memory, as points of this thread. */
void switched_stacks_search(pid_t tid, const mapping_vector *mappings, resume_point_vector *out);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes the instructions that calls return to, for this folder only. */
#pragma once

#include "binary/imports.h"
#include "code/call_sites.h"
#include "plan/file_plan.h"

/* Whether the call is one of the traced function, or only may lead to it. */
enum call_relation {
	CALLS_TRACED,
	MAY_REACH_TRACED
};

/* Probes the place where a call returns to. False if that cannot be done. */
bool return_sites_add(struct file_plan *file, const struct cfg *cfg, const struct instruction *call,
		      enum call_relation relation);

/* The same for a return address that was seen in the trace, if it follows a call in this file. */
void return_sites_add_at(struct file_plan *file, uint64_t return_vaddr);

/* Arming probes takes quadratic time, and a function can have thousands of callers. */
enum {
	MAX_RETURN_SITES = 64,
	MAX_REPLACING_RETURN_SITES = 1000 /* nobody waits for these */
};

/*
 * A tail call into a library or through a pointer goes where no exit is probed, but still returns
 * to its caller. This gives return sites to the direct callers of file->pending_callees, and
 * empties it.
 */
void return_sites_add_pending(struct file_plan *file, size_t limit);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Probes the instructions that calls return to, for this folder only. */
#pragma once

#include "binary/imports.h"
#include "code/call_sites.h"
#include "plan/file_plan.h"

/* Whether the call is one of the traced function, or only may lead to it. */
enum landing_use {
	LANDING_ALWAYS,
	LANDING_SOMETIMES
};

/* Probes the place where a call returns to. False if that cannot be done. */
bool return_sites_add(struct object *object, const struct cfg *cfg, const struct instruction *call,
		      enum landing_use use);

/* The same for a return address that was seen in the trace, if it follows a call in this file. */
void return_sites_add_at(struct object *object, uint64_t return_vaddr);

/* Defining probes takes quadratic time, and a function can have thousands of callers. */
enum {
	MOST_LANDINGS = 64,
	MOST_REPLACING_LANDINGS = 1000 /* nobody waits for these */
};

/*
 * A tail call into a library or through a pointer goes where no exit is probed, but still returns
 * to its caller. This gives landings to the direct callers of object->leaking, and empties it.
 */
void return_sites_add_for_leaks(struct object *object, size_t limit);

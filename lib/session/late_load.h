// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Programs and libraries that arrive during the run, for the patterns that wait. A started program
 * is held while each is armed. An attached one is never stopped, only watched, so there is a gap.
 */
#pragma once

#include "base/map.h"
#include "engine/record.h"

struct session;

/* A zeroed one watches nothing. */
struct late_load {
	struct map watched; /* pid -> the size of its code when it was last searched, plus one */
	struct map unheld; /* started processes that no longer stop at system calls -> since when */
	struct map detached; /* those of them whose children are not held either */
	uint64_t release_ns; /* when a program that is held only for its start is let go; or 0 */
	uint64_t last_look_ns;
	uint64_t last_search_ns; /* of all, changed or not */
	uint64_t last_check_ns;	 /* for files that were overwritten */
	uint64_t window_ns;	 /* when the count of ptrace stops was last taken */
	uint64_t window_stops;
	/* Each is said once. */
	bool has_missed;
	bool has_slowed;
	bool has_moved_on;
};

/* Lets the program go, in the way that the patterns need. */
bool late_load_begin(struct session *session, struct error *err);

void late_load_note(struct session *session, const struct record *record);

/* Arms what has arrived. Once the tracing has ended it only keeps the program going. */
void late_load_step(struct session *session);

void late_load_free(struct late_load *late_load);

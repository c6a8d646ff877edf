// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Arms the files that exec or dlopen loads, for the patterns that wait. A started program is held
 * while each is armed. An attached one is never stopped, only watched, so there is a gap.
 */
#pragma once

#include "session/arming.h"

/* Begin with the first five fields set and the rest zeroed. */
struct late_load {
	struct target *target;
	struct search *search;
	struct arming *arming;
	struct reporter *reporter;
	bool follows_children;

	struct map watched; /* pid -> the size of its code when it was last searched, plus one */
	struct map unheld; /* started processes that no longer stop at system calls -> since when */
	struct map detached; /* those of them whose children are not held either */
	uint64_t release_ns; /* when a program that is held only for its start is let go; or 0 */
	uint64_t last_look_ns;
	uint64_t last_search_ns; /* of all, changed or not */
	uint64_t window_ns;	 /* when the count of ptrace stops was last taken */
	uint64_t window_stops;
	/* Each of these warnings is given once. */
	bool has_missed;
	bool has_slowed;
	bool has_moved_on;
};

/* Lets the program go, in the way that the patterns need. */
bool late_load_begin(struct late_load *late_load, struct error *err);

void late_load_note(struct late_load *late_load, const struct record *record);

/* Arms what the watched processes have loaded. After the tracing it only lets the program go. */
void late_load_step(struct late_load *late_load, bool is_tracing);

/* For what follow_next() gives while tracing. */
void late_load_receive(struct late_load *late_load, const struct follow_event *event);

/* Whether the next step should come soon, to keep the gap short. */
static inline bool late_load_is_watching(const struct late_load *late_load)
{
	return late_load->watched.count;
}

void late_load_free(struct late_load *late_load);

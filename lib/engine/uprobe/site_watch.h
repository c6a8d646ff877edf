// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A probe is not live just because it is defined. This checks the sites in the traced processes,
 * before they are armed and from then on, and says what cannot be seen.
 */
#pragma once

#include "engine/engine.h"

/* Begin with the first field set and the rest zeroed. */
struct site_watch {
	const struct engine *engine;
	struct map processes;
	pid_t last_hit;
	struct map reported;  /* functions */
	struct map debuggers; /* that have been reported */
	uint64_t next_mappings_ns;
	uint64_t next_code_ns;
	bool has_refused; /* sites whose probes are in; the caller takes those out */
	bool has_ended;
};

void site_watch_note(struct site_watch *watch, const struct record *record);

/* A probed program that may copy its code with the probes in it, or NULL. */
const struct binary *site_watch_find_copier(const struct site_watch *watch);

/* As `screen` in engine/engine.h. */
void site_watch_screen(struct site_watch *watch, size_t first, pid_t pid);

/* For a process that is being held just after it has changed its mappings. */
void site_watch_check(struct site_watch *watch, pid_t pid);

void site_watch_check_all(struct site_watch *watch);

/* Checks every process from time to time, within a small share of a CPU. */
void site_watch_step(struct site_watch *watch);

/* Once the probes are out: takes them out of any copies of the code too. */
void site_watch_end(struct site_watch *watch);

void site_watch_free(struct site_watch *watch);

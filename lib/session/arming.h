// SPDX-License-Identifier: GPL-2.0-or-later
/* Plans the search's matches, and has the engine arm the sites. */
#pragma once

#include "engine/engine.h"
#include "match/search.h"
#include "session/config.h"

struct arming {
	struct search *search;
	struct plan plan;
	struct engine *engine;
	size_t taken_sites; /* how many of the plan's have gone to the engine, or been refused */
	bool is_tracing;    /* from the start until the stop */

	VECTOR(struct binary *) deleted; /* to be closed once their last records have been read */
	uint64_t deleted_ns;
};

/* Chooses the engine, and makes an empty plan for it. Free it either way. */
bool arming_init(struct arming *arming, const struct config *config, struct target *target,
		 struct search *search, struct error *err);

/* Plans what the search has found. */
bool arming_plan(struct arming *arming, struct error *err);

/*
 * Adds the plan's new sites to `out`, but for those that would be dead or do harm in process `pid`
 * or, if that is 0, in those that the run began with.
 */
void arming_take_new(struct arming *arming, pid_t pid, site_vector *out);

/* For the first sites, as the engine's operations of these names. */
bool arming_prepare(struct arming *arming, const site_vector *sites, struct error *err);
bool arming_start(struct arming *arming, struct error *err);

/* Plans and arms during the run. Returns how many functions that adds, and reports any failure. */
size_t arming_add(struct arming *arming, pid_t pid);

/* Gives up the sites of a file that no longer fit it, and closes the file. */
void arming_drop_file(struct arming *arming, struct binary *binary, const char *reason);

/* As the engine's operations of these names, and closes the deleted files. */
void arming_maintain(struct arming *arming);
void arming_caught_up(struct arming *arming, uint64_t read_ns);

void arming_stop(struct arming *arming, bool has_failed);

/* Close the engine first. */
void arming_free(struct arming *arming);

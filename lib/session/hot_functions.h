// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Measures what all the probes cost the target, and picks what to give up if that is too much. It
 * goes by the engine's counts, which include the hits that are unread, lost or filtered out.
 */
#pragma once

#include "engine/engine.h"

#define PPM 1000000

/* A function, or else a site that is no function's own. */
struct hot_spot {
	const struct traced *traced;
	const struct site *site;
	uint64_t cost_ppm; /* of a CPU */
};

typedef VECTOR(struct hot_spot) hot_spot_vector;

/* A zeroed one is ready. */
struct hot_functions {
	hot_spot_vector picked; /* to be given up, the hottest first */
	struct map active; /* then, the sites that were hit and the others of their functions */

	hit_count_vector counts; /* when the window began */
	uint64_t window_ns;	 /* 0 if none has */
	bool is_after_change;	 /* the window is the first since the probes changed */
	uint64_t next_look_ns;
	unsigned failures;   /* in a row, to get the counts */
	uint64_t failing_ns; /* the first of them */
	bool is_blind;	     /* they have gone on for a second */
};

/* Call it regularly, until it has picked some. Fails if it cannot measure. */
bool hot_functions_pick(struct hot_functions *hot, const struct engine *engine, uint64_t limit_ppm,
			struct error *err);

/* Begins anew, as is needed once the probes have changed. */
void hot_functions_forget(struct hot_functions *hot);

// SPDX-License-Identifier: GPL-2.0-or-later
/* What the hits of each site cost the target, from the meters in the rings: see recorder/meter.h.
 */
#pragma once

#include "engine/engine.h"
#include "engine/jump/ring_set.h"

struct site_cost {
	uint64_t hits;
	uint64_t timed, timed_ns; /* of late */
};

/* A zeroed one is ready. */
struct hit_meter {
	VECTOR(struct site_cost) sites;
	uint64_t looked_ns;	  /* when the lanes were last looked at for writers that wait */
	uint64_t waited_ns;	  /* by those, since the last count */
	uint64_t new_hits;	  /* likewise */
	uint64_t wait_per_hit_ns; /* before that count */
};

/* Before the first ring is made: gives them meters, if the options need any. */
void hit_meter_begin(struct ring_set *rings, const struct engine_options *options);

/* Refuses those of the plan's sites, from `first` on, that the meters have no slots for. */
void hit_meter_screen(const struct ring_set *rings, const struct engine_options *options,
		      size_t first);

/* Call it before each round of reading. */
void hit_meter_watch(struct hit_meter *meter, const struct ring_set *rings);

void hit_meter_free(struct hit_meter *meter);

/* Counting also switches off the refused sites that are still hit. */
extern const struct cost_ops hit_meter_ops;

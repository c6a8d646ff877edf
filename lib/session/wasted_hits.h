// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what auxiliary probes cost in hits for other callers, and picks those to give up. */
#pragma once

#include "engine/engine.h"

/* A zeroed one is ready. */
struct wasted_hits {
	VECTOR(int64_t) excess; /* by site: its hits in this window, less those that are excused */
	uint64_t first_ns;	/* of the window's records; 0 if there is none */
	uint64_t last_ns;
	hit_count_vector kernel_counts;
	uint64_t counted_ns; /* when those were read */
	uint64_t look_ns;    /* when any last were; 0 unless they are needed */
	bool needs_counts;   /* the records show waste, but filtered calls may account for it */

	/* Set by the caller. */
	bool is_replacing; /* only withdrawn sites are picked, if they cost too much to wait */
	bool has_lost_results;
};

/* `is_wanted` is what calls_add() said of the record. */
void wasted_hits_count(struct wasted_hits *wasted, const struct record *record, bool is_wanted);

/*
 * Adds the sites that are worth giving up, the worst first. Call it regularly. It goes by the
 * records so far, and by the kernel's counts where those do not tell: while the reader is behind,
 * or if the kernel drops the entries of some calls.
 */
void wasted_hits_pick(struct wasted_hits *wasted, const struct engine *engine, bool is_behind,
		      site_vector *out);

/* Begins anew, as is needed once the probes have changed. */
void wasted_hits_forget(struct wasted_hits *wasted);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Measures what auxiliary probes cost in hits for other callers, and picks those to give up. */
#pragma once

#include "kernel/hit_counts.h"
#include "plan/plan.h"

/* A zeroed one is ready. */
struct waste {
	VECTOR(int64_t) excess; /* by site: its hits in this window, less those that are excused */
	uint64_t first_ns;	/* of the window's records; 0 if there is none */
	uint64_t last_ns;
	hit_count_vector kernel_counts;
	uint64_t counted_ns; /* when those were read */
	uint64_t look_ns;    /* when any last were; 0 unless the reader is behind */
	bool has_picked;
};

/* `is_wanted` is what calls_add() said of the record. */
void waste_count(struct waste *waste, const struct record *record, bool is_wanted);

/* Adds the sites that are worth giving up, the worst first, by the records so far. */
void waste_pick(struct waste *waste, const struct plan *plan, site_vector *out);

/* The same by the kernel's counts. Call it regularly: it looks only while the reader is behind. */
void waste_pick_unread(struct waste *waste, const struct plan *plan, const struct probes *probes,
		       bool is_behind, site_vector *out);

/* Begins anew, as is needed once the probes have changed. */
void waste_forget(struct waste *waste);

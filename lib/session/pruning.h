// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the auxiliary probes that fire mostly for other callers out of a running trace, and puts
 * cheaper ones in their place. See plan/auxiliary.h.
 */
#pragma once

#include "calls/calls.h"
#include "plan/auxiliary.h"
#include "session/arming.h"
#include "session/wasted_hits.h"

enum pruning_phase {
	PRUNING_WATCHING,
	PRUNING_PLANNING,    /* the new probes, a few at each step so that the ring is still read */
	PRUNING_DEFINING,    /* likewise */
	PRUNING_OVERLAPPING, /* they are on, but not yet relied on */
	PRUNING_FAILED,
};

/* Begin with the first two fields set and the rest zeroed. */
struct pruning {
	struct arming *arming;
	struct calls *calls;

	bool has_backlog; /* as of this step */
	enum pruning_phase phase;
	struct wasted_hits wasted;
	site_vector picked;
	site_vector added;
	struct withdrawal withdrawal;
	uint64_t enabled_ns;
	uint64_t turn_ns; /* when it last planned or defined */
	bool are_old_off;
	uint64_t hits;	      /* of all probes */
	uint64_t counting_ns; /* since when; 0 for the start */
};

/* `is_wanted` is what calls_add() said of the hit. */
void pruning_count(struct pruning *pruning, const struct record *record, bool is_wanted);

/* Whether the next step has work that need not wait. */
static inline bool pruning_is_busy(const struct pruning *pruning)
{
	return pruning->phase == PRUNING_PLANNING || pruning->phase == PRUNING_DEFINING;
}

/* Call it after each reading of the ring, while the probes are in. */
void pruning_step(struct pruning *pruning, bool has_backlog, bool is_output_full);

void pruning_free(struct pruning *pruning);

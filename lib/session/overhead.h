// SPDX-License-Identifier: GPL-2.0-or-later
/* Warns when the probes cost the target a good part of a CPU, and names the hot functions. */
#pragma once

#include "base/reporter.h"
#include "engine/record.h"
#include "plan/plan.h"

/* A zeroed one is ready. */
struct overhead {
	VECTOR(uint32_t) hits; /* by site, since the window began */
	uint64_t window_ns;
	bool is_off;	/* it has warned, or the user has set a limit */
	bool needs_all; /* no function can be left out, as with --leaks */
};

/* For a site that has no count yet. */
void overhead_count_first(struct overhead *overhead, const struct record *hit);

static inline void overhead_count(struct overhead *overhead, const struct record *hit)
{
	if (hit->hit.site->index < overhead->hits.count)
		overhead->hits.items[hit->hit.site->index]++;
	else if (!overhead->is_off)
		overhead_count_first(overhead, hit);
}

/* Warns at most once in a run. */
void overhead_check(struct overhead *overhead, const struct plan *plan, uint64_t now_ns,
		    struct reporter *reporter);

void overhead_free(struct overhead *overhead);

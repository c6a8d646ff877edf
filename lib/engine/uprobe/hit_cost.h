// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a hit costs the thread that makes it. That differs tenfold between machines, so utrace
 * measures it: on a few instructions in a file of its own, which no other process has.
 */
#pragma once

#include "plan/site.h"

/* Of the trap alone. */
struct hit_costs {
	uint64_t emulated_ns;
	uint64_t stepped_ns;
};

/* Takes as long as the removal of two events. On failure `out` has the costs of a usual machine. */
bool hit_costs_measure(struct hit_costs *out, struct error *err);

/* With the site's record. */
uint64_t hit_cost_ns(const struct hit_costs *costs, const struct site *site);

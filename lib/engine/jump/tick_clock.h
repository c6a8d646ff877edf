// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns readings of the cycle counter into utrace's own time, by comparing the two clocks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tick_sample {
	uint64_t ticks;
	uint64_t ns;
};

struct tick_clock {
	bool is_usable; /* the kernel's clock is this counter, so it is steady across CPUs */
	struct tick_sample oldest, older, latest;
	double ns_per_tick;
};

void tick_clock_init(struct tick_clock *clock);

/* Call it before the first conversion, and often after. */
void tick_clock_update(struct tick_clock *clock);

/* A time that is out of all reason gives 0. */
static inline uint64_t tick_clock_ns(const struct tick_clock *clock, uint64_t ticks)
{
	double since_ns = (double)(int64_t)(ticks - clock->latest.ticks) * clock->ns_per_tick;

	return __builtin_fabs(since_ns) < 1e18 ? clock->latest.ns + (int64_t)since_ns : 0;
}

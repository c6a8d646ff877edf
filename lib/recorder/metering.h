// SPDX-License-Identifier: GPL-2.0-or-later
/* The recorder's side of meter.h. For this folder only. */
#pragma once

#include "recorder/kernel_calls.h"
#include "recorder/meter.h"
#include "recorder/waiting.h"

/* Threads are told apart by their stacks, which takes no system call. */
static inline struct meter_slot *metering_slot(const struct space_state *space,
					       const struct site_descriptor *site,
					       const uint64_t *registers)
{
	unsigned lane_count = space->lane_mask + 1;
	unsigned hash = ((uintptr_t)registers >> 12) * GOLDEN_RATIO >> 32;

	return meter_table(space->ring, space->lane_size, lane_count, space->meter_slots,
			   hash & (meter_table_count(lane_count) - 1)) +
	       (site->name & GAP_SITE);
}

/* Returns whether this hit is to be timed. The first is not, since it may meet page faults. */
static inline bool metering_count(struct meter_slot *slot)
{
	return __atomic_add_fetch(&slot->hits, 1, __ATOMIC_RELAXED) % HITS_PER_TIMING == 2;
}

static inline uint64_t metering_now(struct space_state *space)
{
	return LOAD(space->asks_time) ? kernel_time(space) : machine_ticks();
}

static inline void metering_add_time(struct space_state *space, struct meter_slot *slot,
				     uint64_t start)
{
	uint64_t time = metering_now(space) - start;

	if (!start)
		return;
	if (!(start & TIME_IS_NS))
		time = time > space->ticks_per_ms ? MAX_TIMED_NS
						  : time * 1000000 / space->ticks_per_ms;
	__atomic_add_fetch(&slot->timing,
			   (uint64_t)1 << TIMED_SHIFT | (time < MAX_TIMED_NS ? time : MAX_TIMED_NS),
			   __ATOMIC_RELAXED);
}

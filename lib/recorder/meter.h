// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With --max-overhead, the recorder counts every hit, whether or not it leaves a record, and times
 * some. Tables with a slot for each site follow the lanes of the ring. There are several, so that
 * threads on different CPUs seldom share a slot.
 */
#pragma once

#include "recorder/shared.h"

enum {
	MAX_METER_TABLES = 8,
	HITS_PER_TIMING = 16,
	/* A hit that takes longer was preempted, or has waited for room. */
	MAX_TIMED_NS = 50000,
	TIMED_SHIFT = 40,
};

/* utrace takes the counts, and leaves zeros. */
struct meter_slot {
	uint32_t hits;
	uint32_t is_off; /* the site has been given up, and its hit is still in a stub */
	uint64_t timing; /* how many hits were timed, above the sum of their nanoseconds */
};

static inline unsigned meter_table_count(unsigned lane_count)
{
	return lane_count < MAX_METER_TABLES ? lane_count : MAX_METER_TABLES;
}

static inline size_t meter_size(unsigned lane_count, size_t slot_count)
{
	return meter_table_count(lane_count) * slot_count * sizeof(struct meter_slot);
}

static inline struct meter_slot *meter_table(struct ring_header *ring, uint64_t lane_size,
					     unsigned lane_count, size_t slot_count, unsigned table)
{
	return (struct meter_slot *)((char *)ring + ring_lane_offset(lane_size, lane_count)) +
	       table * slot_count;
}

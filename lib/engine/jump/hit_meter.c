// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/hit_meter.h"

#include <sys/param.h>

#include "engine/jump/jump_state.h"

enum {
	LATER_SITES = 1 << 16,
	/* The jumps, and the saving of the registers, which a hit cannot time. */
	UNTIMED_NS = 5,
	RECENT_SAMPLES = 256,
	/* Taken as given, so that one slow hit does not condemn a site that has few. */
	PRIOR_SAMPLES = 3,
	/* With fewer, a single page fault would still outweigh all that the site has cost. */
	MIN_HITS = 64,
};

#define TAKE_COUNT(variable) __atomic_exchange_n(&(variable), 0, __ATOMIC_RELAXED)

void hit_meter_begin(struct ring_set *rings, const struct engine_options *options)
{
	if (options->max_overhead_ppm)
		rings->shape.meter_slots =
			roundup(options->plan->sites.count + LATER_SITES, CACHE_LINE);
}

void hit_meter_screen(const struct ring_set *rings, const struct engine_options *options,
		      size_t first)
{
	AUTO(vector_free) site_vector unmetered = { 0 };
	const site_vector *sites = &options->plan->sites;
	size_t slots = rings->shape.meter_slots;

	for (size_t i = MAX(first, slots); slots && i < sites->count; i++)
		vector_push(&unmetered, sites->items[i]);
	engine_refuse(options, &unmetered, 0, "--max-overhead cannot measure so many sites");
}

static void take_slot(struct hit_meter *meter, struct meter_slot *slot, struct site_cost *cost)
{
	uint64_t hits = TAKE_COUNT(slot->hits), timing = TAKE_COUNT(slot->timing);
	uint64_t timed = timing >> TIMED_SHIFT, timed_ns = timing - (timed << TIMED_SHIFT);

	meter->new_hits += hits;
	cost->hits += hits;
	cost->timed += timed;
	cost->timed_ns += MIN(timed_ns, timed * MAX_TIMED_NS);
}

static void take_counts(struct hit_meter *meter, const struct ring_set *rings,
			const struct shared_ring *ring)
{
	struct ring_shape shape = ring->shape;
	size_t count = MIN(rings->formats.count, shape.meter_slots);

	while (meter->sites.count < count)
		vector_push(&meter->sites, { 0 });
	for (unsigned table = 0; table < meter_table_count(shape.lane_count); table++) {
		struct meter_slot *slots = meter_table(ring->header, shape.lane_size,
						       shape.lane_count, shape.meter_slots, table);

		for (size_t i = 0; i < count; i++) {
			const struct site *site = rings->formats.items[i].site;

			if (!__atomic_load_n(&slots[i].hits, __ATOMIC_RELAXED) || !site)
				continue;
			take_slot(meter, &slots[i], &meter->sites.items[i]);
			if (site->is_refused)
				__atomic_store_n(&slots[i].is_off, true, __ATOMIC_RELAXED);
		}
	}
}

static unsigned count_waiting_lanes(const struct shared_ring *ring)
{
	unsigned count = 0;

	for (unsigned i = 0; i < ring->shape.lane_count; i++) {
		const struct lane *lane = &ring->header->lanes[i];

		count += __atomic_load_n(&lane->has_waiters, __ATOMIC_RELAXED) &&
			 __atomic_load_n(&lane->stalled_tail, __ATOMIC_RELAXED) !=
				 __atomic_load_n(&lane->tail, __ATOMIC_RELAXED) + 1;
	}
	return count;
}

void hit_meter_watch(struct hit_meter *meter, const struct ring_set *rings)
{
	if (!rings->shape.meter_slots)
		return;

	uint64_t now_ns = clock_now_ns(), passed_ns = now_ns - (meter->looked_ns ?: now_ns);

	meter->looked_ns = now_ns;
	vector_each(ring, &rings->rings) {
		if ((*ring)->spaces)
			meter->waited_ns += passed_ns * count_waiting_lanes(*ring);
		else if ((*ring)->doorbell)
			take_counts(meter, rings, *ring);
	}
}

static void forget_old_samples(struct site_cost *cost)
{
	if (cost->timed <= RECENT_SAMPLES)
		return;
	cost->timed_ns = cost->timed_ns * RECENT_SAMPLES / cost->timed;
	cost->timed = RECENT_SAMPLES;
}

static bool count_hits(const struct engine *engine, hit_count_vector *out)
{
	struct hit_meter *meter = &jump_of(engine)->meter;
	const struct ring_set *rings = &jump_of(engine)->rings;

	vector_each(ring, &rings->rings)
		take_counts(meter, rings, *ring);
	vector_each(cost, &meter->sites) {
		forget_old_samples(cost);
		vector_push(out, cost->hits);
	}
	/* A writer waits for the room that all the hits have filled. */
	meter->wait_per_hit_ns = meter->new_hits ? meter->waited_ns / meter->new_hits : 0;
	meter->waited_ns = meter->new_hits = 0;
	return true;
}

static uint64_t hit_cost_ns(const struct engine *engine, const struct site *site)
{
	const struct hit_meter *meter = &jump_of(engine)->meter;
	const struct site_cost *cost = &meter->sites.items[site->index];
	uint64_t timed_ns = cost->hits < MIN_HITS
				    ? site->hit_ns
				    : (cost->timed_ns + PRIOR_SAMPLES * site->hit_ns) /
					      (cost->timed + PRIOR_SAMPLES);

	return timed_ns + UNTIMED_NS + meter->wait_per_hit_ns;
}

void hit_meter_free(struct hit_meter *meter)
{
	vector_free(&meter->sites);
}

const struct cost_ops hit_meter_ops = { count_hits, hit_cost_ns };

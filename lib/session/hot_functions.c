// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/hot_functions.h"

#include <sys/param.h>

#include "plan/give_up.h"

/* The limit is on the cost over this long. A burst that uses it all up is acted on at once. */
#define WINDOW_NS (400 * MILLISECOND)
#define MIN_PAUSE_NS (100 * MILLISECOND)

enum {
	PAUSE_PER_COST = 100, /* a look reads a line for each probe on the machine */
	/* Of the limit. Rates waver, and each change of the probes has a cost of its own. */
	KEPT_PERCENT = 75,
	MAX_FAILURES = 100,
};

/* The hits of each site in a window. */
struct hit_window {
	const struct engine *engine;
	hit_count_vector hits;
	uint64_t length_ns;
};

static const struct site *site_at(const struct hit_window *window, size_t index)
{
	return window->engine->options.plan->sites.items[index];
}

/* A count starts again when its site moves to another event. What is on its way out is let be. */
static void count_since(struct hit_window *window, const hit_count_vector *before,
			const hit_count_vector *after)
{
	for (size_t i = 0; i < after->count; i++) {
		uint64_t earlier = i < before->count ? before->items[i] : 0, now = after->items[i];
		bool is_leaving =
			site_at(window, i)->is_refused || site_is_withdrawn(site_at(window, i));

		vector_push(&window->hits, is_leaving ? 0 : now - (earlier <= now ? earlier : 0));
	}
}

static uint64_t cost_ns_of(const struct hit_window *window, size_t index)
{
	uint64_t hits = window->hits.items[index];

	return hits ? hits * window->engine->costs->hit_cost_ns(window->engine,
								site_at(window, index))
		    : 0;
}

static uint64_t share_ppm(uint64_t cost_ns, uint64_t length_ns)
{
	return (uint64_t)((double)cost_ns * PPM / (double)length_ns);
}

static bool is_over(const struct hit_window *window, uint64_t limit_ppm)
{
	uint64_t cost_ns = 0;

	for (size_t i = 0; i < window->hits.count; i++)
		cost_ns += cost_ns_of(window, i);
	return share_ppm(cost_ns, MAX(window->length_ns, WINDOW_NS)) > limit_ppm;
}

static uintptr_t number_at(const struct map *map, const void *key)
{
	return (uintptr_t)map_get(map, (uintptr_t)key);
}

static void count_calls(const struct hit_window *window, struct map *calls)
{
	for (size_t i = 0; i < window->hits.count; i++) {
		vector_each(action, &site_at(window, i)->actions) {
			const struct traced *traced = action_traced(action);

			if (traced && !traced->is_dropped && window->hits.items[i])
				map_put(calls, (uintptr_t)traced,
					(void *)(number_at(calls, traced) + window->hits.items[i]));
		}
	}
}

/*
 * An auxiliary site counts against the function that it serves, unless it fired more often than
 * that was called. A cold function must not go for the other callers of what it jumps to.
 */
static void list_spots(const struct hit_window *window, const traced_vector *owners,
		       hot_spot_vector *out)
{
	AUTO(map_free) struct map calls = { 0 };     /* traced -> how many */
	AUTO(map_free) struct map positions = { 0 }; /* traced -> index + 1 */

	count_calls(window, &calls);
	for (size_t i = 0; i < window->hits.count; i++) {
		const struct site *site = site_at(window, i);
		const struct traced *traced = owners->items[i];
		uint64_t cost_ppm = share_ppm(cost_ns_of(window, i), window->length_ns);

		if (!cost_ppm)
			continue;
		if (!traced && window->hits.items[i] <= number_at(&calls, site->cause))
			traced = site->cause;
		if (traced && number_at(&positions, traced)) {
			out->items[number_at(&positions, traced) - 1].cost_ppm += cost_ppm;
			continue;
		}
		vector_push(out, { traced, site, cost_ppm });
		map_put(&positions, (uintptr_t)traced, (void *)out->count);
	}
}

static int compare_costs(const void *left, const void *right)
{
	const struct hot_spot *a = left, *b = right;

	return ORDER(b->cost_ppm, a->cost_ppm) ?: ORDER(a->site->index, b->site->index);
}

static void list_active(const struct plan *plan, const traced_vector *owners,
			const hit_count_vector *counts, struct map *out)
{
	AUTO(map_free) struct map called = { 0 };

	for (size_t i = 0; i < counts->count; i++) {
		if (counts->items[i] && owners->items[i])
			map_add(&called, (uintptr_t)owners->items[i]);
	}
	for (size_t i = 0; i < plan->sites.count; i++) {
		const struct site *site = plan->sites.items[i];

		if ((i < counts->count && counts->items[i]) ||
		    map_get(&called, (uintptr_t)(owners->items[i] ?: site->cause)))
			map_add(out, (uintptr_t)site);
	}
}

static void pick(const struct hit_window *window, const hit_count_vector *counts,
		 uint64_t limit_ppm, struct hot_functions *hot)
{
	const struct plan *plan = window->engine->options.plan;
	AUTO(vector_free) traced_vector owners = { 0 };
	hot_spot_vector *out = &hot->picked;
	uint64_t kept_ppm = 0, room_ppm = limit_ppm * KEPT_PERCENT / 100;

	/* What the last change left has grown: the target runs faster for it, and will again. */
	if (hot->is_after_change)
		room_ppm /= 2;
	give_up_list_owners(plan, &owners);
	list_active(plan, &owners, counts, &hot->active);
	list_spots(window, &owners, out);
	vector_sort(out, compare_costs);
	while (out->count && (kept_ppm += vector_last(out)->cost_ppm) <= room_ppm)
		out->count--;
}

static bool note_failure(struct hot_functions *hot, uint64_t asked_ns, struct error *err)
{
	if (!hot->failures++)
		hot->failing_ns = asked_ns;
	else if (asked_ns - hot->failing_ns >= SECOND)
		hot->is_blind = true;
	return hot->failures < MAX_FAILURES ||
	       fail(err, "the kernel does not give its counts of hits (uprobe_profile)");
}

bool hot_functions_pick(struct hot_functions *hot, const struct engine *engine, uint64_t limit_ppm,
			struct error *err)
{
	if (clock_now_ns() < hot->next_look_ns)
		return true;

	AUTO(vector_free) hit_count_vector counts = { 0 };
	uint64_t before_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID), asked_ns = clock_now_ns();

	if (!engine->costs->count_hits(engine, &counts))
		return note_failure(hot, asked_ns, err);

	uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - before_ns;
	uint64_t now_ns = clock_now_ns();
	struct hit_window window = { engine, .length_ns = now_ns - hot->window_ns };

	hot->failures = 0;
	hot->is_blind = false;
	hot->next_look_ns = now_ns + MIN(MAX(MIN_PAUSE_NS, PAUSE_PER_COST * cost_ns), WINDOW_NS);
	if (hot->window_ns)
		count_since(&window, &hot->counts, &counts);
	else
		hot->next_look_ns = now_ns + MIN_PAUSE_NS;
	if (is_over(&window, limit_ppm))
		pick(&window, &counts, limit_ppm, hot);
	vector_free(&window.hits);
	if (window.length_ns >= WINDOW_NS) {
		hot->is_after_change &= !hot->window_ns;
		vector_free(&hot->counts);
		hot->counts = counts;
		hot->window_ns = asked_ns;
		counts = (hit_count_vector){ 0 };
	}
	return true;
}

void hot_functions_forget(struct hot_functions *hot)
{
	vector_free(&hot->counts);
	vector_free(&hot->picked);
	map_free(&hot->active);
	*hot = (struct hot_functions){ .is_after_change = true };
}

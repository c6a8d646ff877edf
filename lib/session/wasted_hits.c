// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/wasted_hits.h"

#include <sys/param.h>

#include "base/clock.h"

enum {
	/* A site may fire this often for each traced call, and still be in proportion. */
	HITS_PER_CALL = 3,
	/*
	 * Giving up the worst sites lets the target run faster, and so reach the others more often.
	 */
	MARGIN = 4,
};

/* What wasted hits may cost: a share of a CPU, and a burst beyond that. */
struct tolerance {
	unsigned per_mille;
	uint64_t burst_ns;
};

/*
 * A short burst, as at a program's start, is no reason to lose results for the rest of the run.
 * Once some are lost anyway, the rest of the slowdown should not linger.
 */
static const struct tolerance at_first = { 10, 30 * MILLISECOND }, later = { 3, 2 * MILLISECOND };

/* The cost that is tolerated, to keep the results, while the kernel defines the replacements. */
static const struct tolerance meanwhile = { 100, 30 * MILLISECOND };

#define WINDOW_NS (50 * MILLISECOND)
#define LOOK_EVERY_NS (200 * MILLISECOND)

struct suspect {
	const struct site *site;
	uint64_t cost_ns;
};

typedef VECTOR(struct suspect) suspect_vector;

void wasted_hits_count(struct wasted_hits *wasted, const struct record *record, bool is_wanted)
{
	if (!site_is_auxiliary(record->hit.site))
		return;
	while (wasted->excess.count <= record->hit.site->index)
		vector_push(&wasted->excess, 0);
	wasted->excess.items[record->hit.site->index] += is_wanted ? 1 - HITS_PER_CALL : 1;
	wasted->first_ns = wasted->first_ns ?: record->time_ns;
	wasted->last_ns = MAX(wasted->last_ns, record->time_ns);
}

/* Whether the site is withdrawn, but still on. */
static bool is_leaving(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->lifetime->until_ns == UINT64_MAX)
			return site_is_withdrawn(site);
	}
	return false;
}

static void add_suspect(const struct wasted_hits *wasted, suspect_vector *suspects,
			const struct site *site, int64_t excess)
{
	if (excess > 0 && site_is_auxiliary(site) &&
	    (wasted->is_replacing ? is_leaving(site) : !site_is_withdrawn(site)))
		vector_push(suspects, { site, excess * site->hit_ns });
}

static int compare_costs(const void *left, const void *right)
{
	const struct suspect *a = left, *b = right;

	return ORDER(b->cost_ns, a->cost_ns) ?: ORDER(a->site->index, b->site->index);
}

static struct tolerance tolerance_of(const struct wasted_hits *wasted)
{
	if (wasted->is_replacing)
		return meanwhile;
	return wasted->has_lost_results ? later : at_first;
}

/* Returns whether the cost was tolerable, in which case the window can be forgotten. */
static bool judge(const struct wasted_hits *wasted, suspect_vector *suspects, uint64_t window_ns,
		  site_vector *out)
{
	struct tolerance tolerance = tolerance_of(wasted);
	uint64_t tolerated_ns = window_ns / 1000 * tolerance.per_mille, cost_ns = 0;

	vector_each(suspect, suspects)
		cost_ns += suspect->cost_ns;
	if (cost_ns <= tolerated_ns + tolerance.burst_ns)
		return cost_ns <= tolerated_ns;
	vector_sort(suspects, compare_costs);
	for (const struct suspect *worst = suspects->items; cost_ns > tolerated_ns / MARGIN;
	     worst++) {
		vector_push(out, worst->site);
		cost_ns -= worst->cost_ns;
	}
	return false;
}

static void close_window(struct wasted_hits *wasted)
{
	vector_free(&wasted->excess);
	wasted->first_ns = wasted->last_ns = 0;
}

static void pick_by_records(struct wasted_hits *wasted, const struct engine *engine,
			    site_vector *out)
{
	AUTO(vector_free) suspect_vector suspects = { 0 };
	uint64_t window_ns = wasted->last_ns - wasted->first_ns;

	if (window_ns < WINDOW_NS)
		return;
	for (size_t i = 0; i < wasted->excess.count; i++)
		add_suspect(wasted, &suspects, engine->options.plan->sites.items[i],
			    wasted->excess.items[i]);
	if (judge(wasted, &suspects, window_ns, out)) {
		close_window(wasted);
		wasted->needs_counts = false;
	} else if (out->count && engine->pruning->drops_entries(engine)) {
		/* The pairing does not know of such a call, so its return looks like waste. */
		close_window(wasted);
		wasted->needs_counts = true;
		out->count = 0;
	}
}

/* A count starts again when its site moves to another event. */
static int64_t growth(const hit_count_vector *before, const hit_count_vector *after, size_t index)
{
	return MAX((int64_t)(after->items[index] - before->items[index]), 0);
}

/* The counts do not say whom a hit was for, but no site can have served more calls than began. */
static void compare_counts(const struct wasted_hits *wasted, const struct plan *plan,
			   const hit_count_vector *after, suspect_vector *out)
{
	const hit_count_vector *before = &wasted->kernel_counts;
	size_t count = MIN(before->count, after->count);
	int64_t calls = 0;

	for (size_t i = 0; i < count; i++) {
		vector_each(action, &plan->sites.items[i]->actions) {
			if (action_reports(action->kind) && action->kind != ACTION_POINT)
				calls += growth(before, after, i);
		}
	}
	for (size_t i = 0; i < count; i++)
		add_suspect(wasted, out, plan->sites.items[i],
			    growth(before, after, i) - HITS_PER_CALL * calls);
}

static void stop_looking(struct wasted_hits *wasted)
{
	vector_free(&wasted->kernel_counts);
	wasted->look_ns = 0;
}

static void pick_by_counts(struct wasted_hits *wasted, const struct engine *engine,
			   site_vector *out)
{
	AUTO(vector_free) hit_count_vector counts = { 0 };
	AUTO(vector_free) suspect_vector suspects = { 0 };
	uint64_t now_ns = clock_now_ns();

	if (wasted->look_ns && now_ns - wasted->look_ns < LOOK_EVERY_NS)
		return;
	if (wasted->look_ns && engine->costs->count_hits(engine, &counts))
		compare_counts(wasted, engine->options.plan, &counts, &suspects);
	if (judge(wasted, &suspects, now_ns - wasted->counted_ns, out)) {
		vector_free(&wasted->kernel_counts);
		wasted->kernel_counts = counts;
		wasted->counted_ns = now_ns;
		counts = (hit_count_vector){ 0 };
	}
	wasted->look_ns = clock_now_ns();
}

void wasted_hits_pick(struct wasted_hits *wasted, const struct engine *engine, bool is_behind,
		      site_vector *out)
{
	pick_by_records(wasted, engine, out);
	if (out->count)
		return;
	if ((is_behind || wasted->needs_counts) &&
	    (wasted->is_replacing || engine->pruning->has_auxiliaries(engine)))
		pick_by_counts(wasted, engine, out);
	else
		stop_looking(wasted);
}

void wasted_hits_forget(struct wasted_hits *wasted)
{
	wasted->needs_counts = false;
	close_window(wasted);
	stop_looking(wasted);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/rollup.h"

#include "base/vector.h"

/*
 * A lane has a run for each level, and more only where callers are missing from the trace. Those
 * strays may still be claimed by an outer call, so they are joined only to bound the memory.
 */
enum {
	MAX_STRAYS = 1 << 16,
	MIN_STRAYS_PER_LANE = 4
};

/* Finished calls that followed each other in one caller. */
struct sibling_run {
	uint64_t parent;
	uint64_t first_start_ns;
	uint64_t first_id;
	uint64_t last_joined_ns; /* when the last run that was joined to it began, or 0 */
	struct sum sum;
};

typedef VECTOR(struct sibling_run) lane;

static void add(const struct rollup *rollup, struct sum *into, struct sum more)
{
	into->time_ns += more.time_ns;
	if (more.detail)
		into->detail =
			into->detail ? rollup->merge(into->detail, more.detail) : more.detail;
}

/* In one lane, what began after a call and ended before it was inside it. */
static bool is_inside(const struct sibling_run *run, const struct finished_call *call)
{
	return (ORDER(run->first_start_ns, call->start_ns) ?: ORDER(run->first_id, call->id)) > 0;
}

/* NULL if the lane has none. */
static inline lane *runs_of(struct rollup *rollup, const struct finished_call *call)
{
	if (rollup->lanes.count && (!rollup->last_runs || rollup->last_lane != call->lane)) {
		rollup->last_lane = call->lane;
		rollup->last_runs = map_get(&rollup->lanes, call->lane);
	}
	return rollup->last_runs;
}

static __attribute__((noinline)) struct sum take_runs(struct rollup *rollup,
						      const struct finished_call *call)
{
	lane *runs = runs_of(rollup, call);
	struct sum inside = { 0 };

	for (; runs && runs->count && is_inside(vector_last(runs), call); rollup->runs--)
		add(rollup, &inside, runs->items[--runs->count].sum);
	if (runs && runs->count && vector_last(runs)->last_joined_ns > call->start_ns)
		rollup->has_lost_track = true;
	return inside;
}

struct sum rollup_take(struct rollup *rollup, const struct finished_call *call)
{
	rollup->is_out_of_order |= call->end_ns < rollup->last_exit_ns;
	rollup->last_exit_ns = call->end_ns;
	return rollup->runs ? take_runs(rollup, call) : (struct sum){ 0 };
}

static void end_lane(struct rollup *rollup, lane *runs)
{
	vector_each(run, runs)
		add(rollup, &rollup->roots, run->sum);
	rollup->runs -= runs->count;
	rollup->last_runs = NULL;
	vector_free(runs);
	free(runs);
}

static void join_oldest(struct rollup *rollup, lane *runs, size_t joined)
{
	for (size_t i = 1; i <= joined; i++)
		add(rollup, &runs->items[0].sum, runs->items[i].sum);
	runs->items[0].last_joined_ns = runs->items[joined].first_start_ns;
	runs->count -= joined;
	rollup->runs -= joined;
	memmove(runs->items + 1, runs->items + 1 + joined,
		(runs->count - 1) * sizeof(struct sibling_run));
}

static __attribute__((noinline)) void give_to_lane(struct rollup *rollup,
						   const struct finished_call *call, struct sum sum)
{
	lane *runs = runs_of(rollup, call);

	if (call->is_root) {
		add(rollup, &rollup->roots, sum);
		if (runs)
			end_lane(rollup, map_take(&rollup->lanes, call->lane));
		return;
	}
	if (!runs) {
		runs = NEW(lane);
		map_put(&rollup->lanes, call->lane, runs);
	}
	if (runs->count && call->caller && vector_last(runs)->parent == call->caller) {
		add(rollup, &vector_last(runs)->sum, sum);
		return;
	}
	vector_push(runs, { call->caller, call->start_ns, call->id, 0, sum });
	if (++rollup->runs > MAX_STRAYS && runs->count > (size_t)call->depth + MIN_STRAYS_PER_LANE)
		join_oldest(rollup, runs, (runs->count - call->depth) / 2);
}

void rollup_give(struct rollup *rollup, const struct finished_call *call, struct sum sum)
{
	/* So it is for every call where the traced functions do not call each other. */
	if (call->is_root && !rollup->lanes.count && !sum.detail)
		rollup->roots.time_ns += sum.time_ns;
	else
		give_to_lane(rollup, call, sum);
}

void rollup_drop_details(struct rollup *rollup, void (*release)(void *detail))
{
	map_each(slot, &rollup->lanes) {
		vector_each(run, (lane *)slot->value)
			release(TAKE(run->sum.detail));
	}
	release(TAKE(rollup->roots.detail));
}

void *rollup_finish(struct rollup *rollup, const struct tally *tally)
{
	if (tally && rollup->is_out_of_order)
		tally_warn(tally, "the calls are not in the order in which they ended, "
				  "so self times and callers may be wrong");
	else if (tally && rollup->has_lost_track)
		tally_warn(tally, "so many callers are missing from the trace "
				  "that some self times are too large");
	map_each(slot, &rollup->lanes)
		end_lane(rollup, slot->value);
	map_free(&rollup->lanes);
	return TAKE(rollup->roots.detail);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Carries sums up the call tree, from the calls that have ended to their callers. It needs only
 * exits, so it also serves a trace that has no entries, or lacks some of its calls.
 */
#pragma once

#include <sys/param.h>

#include "base/map.h"
#include "trace/event.h"
#include "view/tally.h"

/* What some finished calls come to. */
struct sum {
	uint64_t time_ns;
	void *detail; /* the user's; NULL is nothing */
};

/* Where a call that has ended was in the tree. */
struct finished_call {
	uint64_t lane;
	uint64_t id;
	uint64_t caller; /* the id of the innermost call around it, or 0 */
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t depth;
	bool is_root;
};

static inline struct finished_call finished_call_of(const struct event *event)
{
	const struct call *call = event->call;

	return (struct finished_call){
		.lane = call_lane(call),
		.id = call->id,
		.caller = MAX(call->parent, call->holder), /* the inner one began later */
		.start_ns = call->start_ns,
		.end_ns = event->time_ns,
		.depth = call->depth,
		.is_root = !call->depth && !call->is_adrift && !call->holder,
	};
}

/* Give it `merge`, and zero the rest. */
struct rollup {
	void *(*merge)(void *one, void *other); /* takes over two details, neither NULL */
	struct map lanes;
	uint64_t last_lane;
	void *last_runs; /* that lane's value in the map; or NULL */
	struct sum roots;
	uint64_t last_exit_ns;
	size_t runs;
	bool is_out_of_order;
	bool has_lost_track;
};

/* For each exit: take the sum of the calls inside it, add the call itself, and give that back. */
struct sum rollup_take(struct rollup *rollup, const struct finished_call *call);
void rollup_give(struct rollup *rollup, const struct finished_call *call, struct sum sum);

/* Hands each detail to `release`, and keeps the times. */
void rollup_drop_details(struct rollup *rollup, void (*release)(void *detail));

/* Leaves it empty, and returns the detail of all calls. It warns if `tally` is given. */
void *rollup_finish(struct rollup *rollup, const struct tally *tally);

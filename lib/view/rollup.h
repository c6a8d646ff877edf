// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Carries sums up the call tree, from the calls that have ended to their callers. It needs only
 * exits, so it also serves a trace that has no entries, or lacks some of its calls.
 */
#pragma once

#include "base/map.h"
#include "trace/event.h"
#include "view/tally.h"

/* What some finished calls come to. */
struct sum {
	uint64_t time_ns;
	void *detail; /* the user's; NULL is nothing */
};

/* Give it `merge`, and zero the rest. */
struct rollup {
	void *(*merge)(void *one, void *other); /* takes over two details, neither NULL */
	struct map lanes;
	struct sum roots;
	uint64_t last_exit_ns;
	size_t runs;
	bool is_out_of_order;
	bool has_lost_track;
};

/* For each exit: take the sum of the calls inside it, add the call itself, and give that back. */
struct sum rollup_take(struct rollup *rollup, const struct event *exit);
void rollup_give(struct rollup *rollup, const struct call *call, struct sum sum);

/* Leaves it empty, and returns the detail of all calls. It warns if `tally` is given. */
void *rollup_finish(struct rollup *rollup, const struct tally *tally);

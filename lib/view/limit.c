// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/limit.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"

/* How long -n waits for its last calls to return, and how many others it lets go by meanwhile. */
#define GRACE_NS SECOND
enum {
	GRACE_CALLS = 10000
};

struct gate {
	struct sink sink;
	struct sink *next;
	struct limit_options options;
	struct tally *tally;
	struct map
		open; /* with a limit, the ids of the calls that were let in and have not ended */
	uint64_t now_ns; /* an entry that a filter held back is older */
	uint64_t last_admitted_ns;
	uint64_t admitted;
	uint64_t turned_away;
};

static bool is_full(const struct gate *gate)
{
	return gate->options.limit && gate->admitted == gate->options.limit;
}

/* It was not asked for by a pattern, and is no call. */
static bool is_background(const struct event *event)
{
	return event_is_sample(event) ||
	       (event->type == EVENT_POINT && event->kind == POINT_KERNEL);
}

static bool admit(struct gate *gate, const struct event *event)
{
	if (is_full(gate)) {
		gate->turned_away++;
		return false;
	}
	gate->admitted++;
	gate->tally->calls += !is_background(event);
	gate->last_admitted_ns = gate->now_ns;
	if (gate->options.limit && event->type == EVENT_ENTER && !event->is_alone)
		map_add(&gate->open, event->call->id);
	return true;
}

static bool point_passes(struct gate *gate, const struct event *event)
{
	if (!is_background(event) || gate->options.counts_all_points)
		return admit(gate, event);
	return !is_full(gate) || map_get(&gate->open, event->call->parent);
}

static bool passes(struct gate *gate, const struct event *event)
{
	enum only only = gate->options.only;

	switch (event->type) {
	case EVENT_ENTER:
		return only != ONLY_EXIT && admit(gate, event);
	case EVENT_EXIT:
		if (only == ONLY_ENTER)
			return false;
		if (event->is_alone)
			return admit(gate, event);
		return !gate->options.limit || map_take(&gate->open, event->call->id);
	case EVENT_POINT:
		return point_passes(gate, event);
	case EVENT_LOST:
		gate->tally->lost += event->lost == LOST_UNKNOWN ? 0 : event->lost;
		return true;
	case EVENT_END:
		gate->tally->lost = event->lost;
		return true;
	default:
		return true;
	}
}

static void gate_emit(struct sink *sink, const struct event *event)
{
	struct gate *gate = (struct gate *)sink;
	struct event marked;

	/* Copied only if it may change, since every event comes through here. */
	if (gate->options.only != ONLY_BOTH || event->type == EVENT_END) {
		marked = *event;
		marked.is_alone |= event->type == EVENT_ENTER || event->type == EVENT_EXIT;
		marked.calls = gate->tally->calls;
		event = &marked;
	}
	gate->now_ns = MAX(gate->now_ns, event->time_ns);
	if (passes(gate, event))
		sink_emit(gate->next, event);
	if (is_full(gate) && (!gate->open.count || gate->turned_away >= GRACE_CALLS ||
			      gate->now_ns >= gate->last_admitted_ns + GRACE_NS))
		gate->tally->is_satisfied = true;
}

static void gate_free(struct sink *sink)
{
	struct gate *gate = (struct gate *)sink;

	sink_free(gate->next);
	map_free(&gate->open);
	free(gate);
}

struct sink *limit_new(struct sink *next, struct limit_options options, struct tally *tally)
{
	struct gate *gate = NEW(struct gate);

	*gate = (struct gate){
		.sink = { gate_emit, gate_free },
		.next = next,
		.options = options,
		.tally = tally,
	};
	return &gate->sink;
}

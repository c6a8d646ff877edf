// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/gate.h"

#include "base/clock.h"
#include "base/memory.h"

/* How long -n waits for its last calls to return, and how many others it lets go by meanwhile. */
#define GRACE_NS SECOND
enum {
	GRACE_CALLS = 10000
};

struct gate {
	struct sink sink;
	struct sink *next;
	enum only only;
	uint64_t limit;
	struct tally *tally;
	uint64_t open;
	uint64_t last_id; /* of the calls that were let in; ids rise */
	uint64_t last_ns;
	uint64_t turned_away;
};

static bool is_full(const struct gate *gate)
{
	return gate->limit && gate->tally->calls == gate->limit;
}

static bool admit(struct gate *gate, const struct event *event)
{
	if (is_full(gate)) {
		gate->turned_away++;
		return false;
	}
	gate->tally->calls++;
	gate->open += !event->is_alone;
	gate->last_id = event->call->id;
	gate->last_ns = event->time_ns;
	return true;
}

static bool passes(struct gate *gate, struct event *event)
{
	switch (event->type) {
	case EVENT_ENTER:
		event->is_alone |= gate->only == ONLY_ENTER;
		return gate->only != ONLY_EXIT && admit(gate, event);
	case EVENT_EXIT:
		event->is_alone |= gate->only == ONLY_EXIT;
		if (gate->only == ONLY_ENTER)
			return false;
		if (event->is_alone)
			return admit(gate, event);
		if (event->call->id > gate->last_id)
			return false;
		gate->open--;
		return true;
	case EVENT_LOST:
		gate->tally->lost += event->lost == LOST_UNKNOWN ? 0 : event->lost;
		return true;
	case EVENT_END:
		event->calls = gate->tally->calls;
		gate->tally->lost = event->lost;
		return true;
	default:
		return true;
	}
}

static void gate_emit(struct sink *sink, const struct event *event)
{
	struct gate *gate = (struct gate *)sink;
	struct event marked = *event;

	if (passes(gate, &marked))
		sink_emit(gate->next, &marked);
	if (is_full(gate) && (!gate->open || gate->turned_away >= GRACE_CALLS ||
			      event->time_ns >= gate->last_ns + GRACE_NS))
		gate->tally->is_satisfied = true;
}

static void gate_free(struct sink *sink)
{
	sink_free(((struct gate *)sink)->next);
	free(sink);
}

struct sink *gate_new(struct sink *next, enum only only, uint64_t limit, struct tally *tally)
{
	struct gate *gate = NEW(struct gate);

	*gate = (struct gate){
		.sink = { gate_emit, gate_free },
		.next = next,
		.only = only,
		.limit = limit,
		.tally = tally,
	};
	return &gate->sink;
}

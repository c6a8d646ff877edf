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

struct limit_filter {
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

static bool is_full(const struct limit_filter *filter)
{
	return filter->options.limit && filter->admitted == filter->options.limit;
}

static bool admit(struct limit_filter *filter, const struct event *event)
{
	if (is_full(filter)) {
		filter->turned_away++;
		return false;
	}
	filter->admitted++;
	filter->tally->calls += !event_is_background(event);
	filter->last_admitted_ns = filter->now_ns;
	if (filter->options.limit && event->type == EVENT_ENTER && !event->is_alone)
		map_add(&filter->open, event->call->id);
	return true;
}

static bool point_passes(struct limit_filter *filter, const struct event *event)
{
	if (!event_is_background(event) || filter->options.counts_all_points)
		return admit(filter, event);
	return !is_full(filter) || map_get(&filter->open, event->call->parent);
}

static bool passes(struct limit_filter *filter, const struct event *event)
{
	enum only only = filter->options.only;

	switch (event->type) {
	case EVENT_ENTER:
		return only != ONLY_EXIT && admit(filter, event);
	case EVENT_EXIT:
		if (only == ONLY_ENTER)
			return false;
		if (event->is_alone)
			return admit(filter, event);
		return !filter->options.limit || map_take(&filter->open, event->call->id);
	case EVENT_POINT:
		return point_passes(filter, event);
	case EVENT_LOST:
		filter->tally->lost += event->lost == LOST_UNKNOWN ? 0 : event->lost;
		return true;
	case EVENT_END:
		filter->tally->lost = event->lost;
		return true;
	default:
		return true;
	}
}

static __attribute__((noinline)) void limit_emit(struct sink *sink, const struct event *event)
{
	struct limit_filter *filter = (struct limit_filter *)sink;
	struct event marked;

	/* Copied only if it may change, since every event comes through here. */
	if (filter->options.only != ONLY_BOTH || event->type == EVENT_END) {
		marked = *event;
		marked.is_alone |= event->type == EVENT_ENTER || event->type == EVENT_EXIT;
		marked.calls = filter->tally->calls;
		event = &marked;
	}
	filter->now_ns = MAX(filter->now_ns, event->time_ns);
	if (passes(filter, event))
		sink_emit(filter->next, event);
	if (is_full(filter) && (!filter->open.count || filter->turned_away >= GRACE_CALLS ||
				filter->now_ns >= filter->last_admitted_ns + GRACE_NS))
		filter->tally->is_satisfied = true;
}

/* With nothing to leave out, entries and exits are only counted. */
static void count_emit(struct sink *sink, const struct event *event)
{
	struct limit_filter *filter = (struct limit_filter *)sink;

	if (event->type == EVENT_ENTER)
		filter->tally->calls++;
	else if (event->type != EVENT_EXIT || event->is_alone)
		return limit_emit(sink, event);
	sink_emit(filter->next, event);
}

static void limit_free(struct sink *sink)
{
	struct limit_filter *filter = (struct limit_filter *)sink;

	sink_free(filter->next);
	map_free(&filter->open);
	free(filter);
}

struct sink *limit_new(struct sink *next, struct limit_options options, struct tally *tally)
{
	struct limit_filter *filter = NEW(struct limit_filter);

	*filter = (struct limit_filter){
		.sink = { options.limit || options.only != ONLY_BOTH ? limit_emit : count_emit,
			  limit_free },
		.next = next,
		.options = options,
		.tally = tally,
	};
	return &filter->sink;
}

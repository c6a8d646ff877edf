// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An entry is held until its call is known to be slow: by its exit, or by its age. The points
 * inside it are held with it, but never more than `min_ns` of them, since a later point proves
 * that the call is slow.
 */
#include "view/slower.h"

#include <sys/queue.h>

#include "base/map.h"
#include "base/vector.h"
#include "trace/copy.h"

struct held {
	VECTOR(struct event) events; /* the entry and its points; none once they are shown */
	struct arena copies;
	TAILQ_ENTRY(held) link;
	bool is_ageing; /* it is surely open until its exit comes, and is not shown yet */
};

struct slower {
	struct sink sink;
	struct sink *next;
	const struct tally *tally;
	uint64_t min_ns;
	uint64_t untimed;
	bool has_warned_of_points;
	bool has_calls;
	bool has_dropped_points;
	struct map open;	   /* id -> held */
	TAILQ_HEAD(, held) ageing; /* the oldest first */
	VECTOR(struct held *) spare;
	VECTOR(struct held *) chain;
};

static void hold(struct slower *slower, const struct event *event)
{
	struct held *held =
		slower->spare.count ? slower->spare.items[--slower->spare.count] : NEW(struct held);

	held->events.count = 0;
	arena_reset(&held->copies);
	vector_push(&held->events, event_copy(&held->copies, event));
	map_put(&slower->open, event->call->id, held);
	held->is_ageing = !event->call->is_doubtful;
	if (held->is_ageing)
		TAILQ_INSERT_TAIL(&slower->ageing, held, link);
}

static void stop_ageing(struct slower *slower, struct held *held)
{
	if (held->is_ageing)
		TAILQ_REMOVE(&slower->ageing, held, link);
	held->is_ageing = false;
}

/* Lets out what is held of this call and its callers, outermost first. */
static void show(struct slower *slower, uint64_t id, uint64_t now_ns)
{
	for (struct held *held; (held = map_get(&slower->open, id)) && held->events.count;) {
		vector_push(&slower->chain, held);
		id = held->events.items[0].call->parent;
	}
	sink_tick(slower->next, now_ns);
	while (slower->chain.count) {
		struct held *held = slower->chain.items[--slower->chain.count];

		vector_each(event, &held->events)
			sink_emit(slower->next, event);
		held->events.count = 0;
		stop_ageing(slower, held);
	}
}

static bool is_slow(const struct slower *slower, const struct call *call, uint64_t now_ns)
{
	return now_ns >= call->start_ns + slower->min_ns;
}

/* A younger one may have left by a jump already, although its exit is still to come. */
static void show_old(struct slower *slower, uint64_t now_ns)
{
	for (struct held *held; (held = TAILQ_FIRST(&slower->ageing));) {
		const struct call *call = held->events.items[0].call;

		if (now_ns < TAIL_DELAY_NS || !is_slow(slower, call, now_ns - TAIL_DELAY_NS))
			return;
		show(slower, call->id, now_ns);
	}
}

static void on_point(struct slower *slower, const struct event *event)
{
	struct held *held = map_get(&slower->open, event->call->parent);

	if (!held && event->call->holder && !slower->has_warned_of_points) {
		tally_warn(
			slower->tally,
			"--slower: the points inside calls that await a condition on ret are left out");
		slower->has_warned_of_points = true;
	}
	slower->has_dropped_points |= !held;
	if (!held)
		return;
	if (held->events.count && !is_slow(slower, held->events.items[0].call, event->time_ns)) {
		vector_push(&held->events, event_copy(&held->copies, event));
		return;
	}
	show(slower, event->call->parent, event->time_ns);
	sink_emit(slower->next, event);
}

static void on_exit_event(struct slower *slower, const struct event *event)
{
	const struct call *call = event->call;
	struct held *held = map_get(&slower->open, call->id);
	bool was_open = event->end == END_UNSEEN && held && held->is_ageing && !call->is_doubtful;
	bool is_kept =
		(event_has_duration(event) || was_open) && is_slow(slower, call, event->time_ns);

	if (is_kept)
		show(slower, event->is_alone ? call->parent : call->id, event->time_ns);
	if (held) {
		stop_ageing(slower, held);
		vector_push(&slower->spare, map_take(&slower->open, call->id));
	}
	if (is_kept || (held && !held->events.count))
		sink_emit(slower->next, event);
	else if (!event_has_duration(event))
		slower->untimed++;
}

static void warn_of_no_calls(const struct slower *slower)
{
	tally_warn(slower->tally, "--slower shows points only inside slow calls, and there are "
				  "no calls (trace the function around them too)");
}

static void slower_emit(struct sink *sink, const struct event *event)
{
	struct slower *slower = (struct slower *)sink;

	slower->has_calls |= event->type == EVENT_ENTER || event->type == EVENT_EXIT;
	switch (event->type) {
	case EVENT_START:
		if (slower->tally->has_only_points)
			warn_of_no_calls(slower);
		break;
	case EVENT_ENTER:
		if (event->is_alone)
			slower->untimed++;
		else
			hold(slower, event);
		return;
	case EVENT_EXIT:
		return on_exit_event(slower, event);
	case EVENT_POINT:
		return on_point(slower, event);
	case EVENT_LOST:
		/* Any of their exits may be among what was lost. */
		while (!TAILQ_EMPTY(&slower->ageing))
			stop_ageing(slower, TAILQ_FIRST(&slower->ageing));
		break;
	case EVENT_TICK:
		if (!event->is_stand_in)
			show_old(slower, event->time_ns);
		break;
	case EVENT_END:
		if (slower->has_dropped_points && !slower->has_calls &&
		    !slower->tally->has_only_points)
			warn_of_no_calls(slower);
		tally_warn_untimed(slower->tally, slower->untimed, "left out by --slower");
		break;
	default:
		break;
	}
	sink_emit(slower->next, event);
}

static void slower_free(struct sink *sink)
{
	struct slower *slower = (struct slower *)sink;

	map_each(slot, &slower->open)
		vector_push(&slower->spare, slot->value);
	vector_each(held, &slower->spare) {
		vector_free(&(*held)->events);
		arena_free(&(*held)->copies);
		free(*held);
	}
	sink_free(slower->next);
	map_free(&slower->open);
	vector_free(&slower->spare);
	vector_free(&slower->chain);
	free(slower);
}

struct sink *slower_new(struct sink *next, uint64_t min_ns, const struct tally *tally)
{
	struct slower *slower = NEW(struct slower);

	*slower = (struct slower){
		.sink = { slower_emit, slower_free },
		.next = next,
		.tally = tally,
		.min_ns = min_ns,
	};
	TAILQ_INIT(&slower->ageing);
	return &slower->sink;
}

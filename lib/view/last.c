// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Calls are forgotten in the order in which they end. A caller ends after its callees, so what is
 * kept is always a whole tree.
 */
#include "view/last.h"

#include <sys/queue.h>

#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"
#include "trace/copy.h"

/*
 * A call that was still open when its thread ended does not count, nor does a note of a loss or a
 * death. A trace may have little else, so they have a limit of their own.
 */
enum {
	MAX_UNCOUNTED = 100000
};

struct numbered_event {
	uint64_t number; /* its place in the trace; 0 if there is no event */
	struct event event;
};

/* A call, or an event that stands alone. */
struct kept {
	STAILQ_ENTRY(kept) link;
	struct numbered_event entry, ending;
	struct arena copies;
};

typedef VECTOR(const struct numbered_event *) numbered_vector;

struct last {
	struct sink sink;
	struct sink *next;
	const struct tally *tally;
	uint64_t limit;
	uint64_t events;
	uint64_t counted, uncounted; /* of those in `ended` */
	uint64_t forgotten;	     /* calls and points */
	struct map open;	     /* id -> kept */
	STAILQ_HEAD(, kept) ended;   /* the oldest first */
	VECTOR(struct kept *) lasting;
	VECTOR(struct kept *) spare;
};

static struct kept *kept_new(struct last *last)
{
	struct kept *kept =
		last->spare.count ? last->spare.items[--last->spare.count] : NEW(struct kept);

	arena_reset(&kept->copies);
	kept->entry.number = kept->ending.number = 0;
	return kept;
}

static void store(struct last *last, struct kept *kept, struct numbered_event *slot,
		  const struct event *event)
{
	slot->number = ++last->events;
	slot->event = event_copy(&kept->copies, event);
}

static uint64_t *count_of(struct last *last, const struct event *ending)
{
	bool was_open = ending->type == EVENT_EXIT && ending->end == END_UNSEEN;

	return event_has_call(ending) && !was_open ? &last->counted : &last->uncounted;
}

static void add_ending(struct last *last, struct kept *kept, const struct event *event)
{
	store(last, kept, &kept->ending, event);
	STAILQ_INSERT_TAIL(&last->ended, kept, link);
	++*count_of(last, event);
	while (last->counted > last->limit || last->uncounted > MAX_UNCOUNTED) {
		struct kept *oldest = STAILQ_FIRST(&last->ended);

		STAILQ_REMOVE_HEAD(&last->ended, link);
		--*count_of(last, &oldest->ending.event);
		last->forgotten += event_has_call(&oldest->ending.event) &&
				   !event_is_background(&oldest->ending.event);
		vector_push(&last->spare, oldest);
	}
}

static void keep(struct last *last, const struct event *event)
{
	struct kept *kept =
		event->type == EVENT_EXIT ? map_take(&last->open, event->call->id) : NULL;

	kept = kept ?: kept_new(last);
	if (event->type == EVENT_ENTER && !event->is_alone) {
		store(last, kept, &kept->entry, event);
		map_put(&last->open, event->call->id, kept);
	} else if (event->type == EVENT_GIVEN_UP) {
		store(last, kept, &kept->entry, event);
		vector_push(&last->lasting, kept);
	} else {
		add_ending(last, kept, event);
	}
}

static void list_events(const struct kept *kept, numbered_vector *out)
{
	if (kept->entry.number)
		vector_push(out, &kept->entry);
	if (kept->ending.number)
		vector_push(out, &kept->ending);
}

static int compare_numbers(const void *left, const void *right)
{
	const struct numbered_event *const *a = left, *const *b = right;

	return ORDER((*a)->number, (*b)->number);
}

static void show(const struct last *last, struct event end)
{
	AUTO(vector_free) numbered_vector events = { 0 };
	const struct kept *kept;

	STAILQ_FOREACH(kept, &last->ended, link)
	list_events(kept, &events);
	map_each(slot, &last->open)
		list_events(slot->value, &events);
	vector_each(each, &last->lasting)
		list_events(*each, &events);
	vector_sort(&events, compare_numbers);
	vector_each(each, &events)
		sink_emit(last->next, &(*each)->event);
	end.calls -= last->forgotten;
	sink_emit(last->next, &end);
	if (last->forgotten && last->tally->reporter)
		report(last->tally->reporter, REPORT_STATUS, "--last left out %ju earlier call%s",
		       (uintmax_t)last->forgotten, plural(last->forgotten));
}

static void last_emit(struct sink *sink, const struct event *event)
{
	struct last *last = (struct last *)sink;

	if (event->type == EVENT_END)
		show(last, *event);
	else if (event->type == EVENT_START)
		sink_emit(last->next, event);
	else if (event->type != EVENT_TICK && event->type != EVENT_REPORT)
		keep(last, event);
}

static void last_free(struct sink *sink)
{
	struct last *last = (struct last *)sink;
	struct kept *kept;

	STAILQ_FOREACH(kept, &last->ended, link)
	vector_push(&last->spare, kept);
	map_each(slot, &last->open)
		vector_push(&last->spare, slot->value);
	vector_each(each, &last->lasting)
		vector_push(&last->spare, *each);
	vector_each(each, &last->spare) {
		arena_free(&(*each)->copies);
		free(*each);
	}
	sink_free(last->next);
	map_free(&last->open);
	vector_free(&last->lasting);
	vector_free(&last->spare);
	free(last);
}

struct sink *last_new(struct sink *next, uint64_t count, const struct tally *tally)
{
	struct last *last = NEW(struct last);

	*last = (struct last){
		.sink = { last_emit, last_free },
		.next = next,
		.tally = tally,
		.limit = count,
	};
	STAILQ_INIT(&last->ended);
	return &last->sink;
}

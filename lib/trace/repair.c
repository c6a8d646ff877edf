// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/repair.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/vector.h"
#include "trace/copy.h"

struct open_call {
	struct call *call;
	struct open_call *caller;
	uint32_t saved_depth;
	struct arena copies;
};

struct repair {
	struct sink sink;
	struct sink *next;
	uint64_t *added_exits;
	uint64_t now_ns;
	struct map by_id;
	struct map innermost; /* by lane */
	VECTOR(struct open_call *) spare;
	bool has_entries;
	bool has_ended;
};

static struct open_call *innermost(const struct repair *repair, const struct call *call)
{
	return map_get(&repair->innermost, call_lane(call));
}

static void close_call(struct repair *repair, struct open_call *open, struct event exit)
{
	exit.call = open->call;
	exit.time_ns = MAX(exit.time_ns, open->call->start_ns);
	exit.is_alone = false;
	exit.stack = NULL;
	sink_emit(repair->next, &exit);
	map_take(&repair->by_id, open->call->id);
	if (open->caller)
		map_put(&repair->innermost, call_lane(open->call), open->caller);
	else
		map_take(&repair->innermost, call_lane(open->call));
	vector_push(&repair->spare, open);
}

static void abandon(struct repair *repair, struct open_call *open)
{
	/* Before the end of the trace, its exit was taken out, and could have been at any time. */
	open->call->is_doubtful |= !repair->has_ended;
	++*repair->added_exits;
	close_call(
		repair, open,
		(struct event){ .type = EVENT_EXIT, .time_ns = repair->now_ns, .end = END_UNSEEN });
}

static void abandon_inside(struct repair *repair, const struct open_call *outer)
{
	for (struct open_call *open; (open = innermost(repair, outer->call)) != outer;)
		abandon(repair, open);
}

static void abandon_with_inside(struct repair *repair, struct open_call *open)
{
	abandon_inside(repair, open);
	abandon(repair, open);
}

static void place_inside(struct call *call, const struct open_call *caller)
{
	call->is_adrift = !caller && call->depth;
	call->parent = caller ? caller->call->id : 0;
	call->depth = caller ? caller->call->depth + 1 : 0;
}

static void on_enter(struct repair *repair, struct event event)
{
	struct open_call *caller, *same = map_get(&repair->by_id, event.call->id);

	if (same)
		abandon_with_inside(repair, same);
	while ((caller = innermost(repair, event.call)) && caller->saved_depth >= event.call->depth)
		abandon(repair, caller);

	struct open_call *open = repair->spare.count ? repair->spare.items[--repair->spare.count]
						     : NEW(struct open_call);

	arena_reset(&open->copies);
	open->call = call_copy(&open->copies, event.call);
	open->caller = caller;
	open->saved_depth = event.call->depth;
	place_inside(open->call, caller);
	map_put(&repair->by_id, open->call->id, open);
	map_put(&repair->innermost, call_lane(open->call), open);
	repair->has_entries = true;
	event.call = open->call;
	sink_emit(repair->next, &event);
}

/* Its callers may be alone too, so it keeps its distance from the open call around it. */
static void on_alone(struct repair *repair, struct event event)
{
	const struct open_call *around = innermost(repair, event.call);
	struct call call = *event.call;

	if (around && call.depth > around->saved_depth)
		call.depth -= around->saved_depth - around->call->depth;
	event.call = &call;
	event.is_alone = true;
	sink_emit(repair->next, &event);
}

static void on_exit_event(struct repair *repair, struct event event)
{
	struct open_call *open = map_get(&repair->by_id, event.call->id);

	if (!open) {
		on_alone(repair, event);
		return;
	}
	abandon_inside(repair, open);
	open->call->args = event.call->args;
	open->call->is_doubtful |= event.call->is_doubtful;
	close_call(repair, open, event);
}

static void on_point(struct repair *repair, struct event event)
{
	struct call call = *event.call;

	if (repair->has_entries)
		place_inside(&call, innermost(repair, &call));
	event.call = &call;
	sink_emit(repair->next, &event);
}

static void abandon_all(struct repair *repair)
{
	AUTO(vector_free) VECTOR(struct open_call *) roots = { 0 };

	map_each(slot, &repair->by_id) {
		if (!((struct open_call *)slot->value)->caller)
			vector_push(&roots, slot->value);
	}
	vector_each(root, &roots)
		abandon_with_inside(repair, *root);
}

static void repair_emit(struct sink *sink, const struct event *event)
{
	struct repair *repair = (struct repair *)sink;

	repair->now_ns = MAX(repair->now_ns, event->time_ns);
	switch (event->type) {
	case EVENT_ENTER:
		return event->is_alone ? on_alone(repair, *event) : on_enter(repair, *event);
	case EVENT_EXIT:
		return on_exit_event(repair, *event);
	case EVENT_POINT:
		return on_point(repair, *event);
	case EVENT_END:
		repair->has_ended = true;
		abandon_all(repair);
		break;
	default:
		break;
	}
	sink_emit(repair->next, event);
}

static void repair_free(struct sink *sink)
{
	struct repair *repair = (struct repair *)sink;

	map_each(slot, &repair->by_id)
		vector_push(&repair->spare, slot->value);
	vector_each(open, &repair->spare) {
		arena_free(&(*open)->copies);
		free(*open);
	}
	vector_free(&repair->spare);
	map_free(&repair->by_id);
	map_free(&repair->innermost);
	sink_free(repair->next);
	free(repair);
}

struct sink *repair_new(struct sink *next, uint64_t *added_exits)
{
	struct repair *repair = NEW(struct repair);

	*repair = (struct repair){
		.sink = { repair_emit, repair_free },
		.next = next,
		.added_exits = added_exits,
	};
	return &repair->sink;
}

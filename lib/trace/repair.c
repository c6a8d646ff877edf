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

struct mend {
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

static struct open_call *innermost(const struct mend *mend, const struct call *call)
{
	return map_get(&mend->innermost, call_lane(call));
}

static void close_call(struct mend *mend, struct open_call *open, struct event exit)
{
	exit.call = open->call;
	exit.time_ns = MAX(exit.time_ns, open->call->start_ns);
	exit.is_alone = false;
	exit.stack = NULL;
	sink_emit(mend->next, &exit);
	map_take(&mend->by_id, open->call->id);
	if (open->caller)
		map_put(&mend->innermost, call_lane(open->call), open->caller);
	else
		map_take(&mend->innermost, call_lane(open->call));
	vector_push(&mend->spare, open);
}

static void abandon(struct mend *mend, struct open_call *open)
{
	/* Before the end of the trace, its exit was taken out, and could have been at any time. */
	open->call->is_doubtful |= !mend->has_ended;
	++*mend->added_exits;
	close_call(
		mend, open,
		(struct event){ .type = EVENT_EXIT, .time_ns = mend->now_ns, .end = END_UNSEEN });
}

static void abandon_inside(struct mend *mend, const struct open_call *outer)
{
	for (struct open_call *open; (open = innermost(mend, outer->call)) != outer;)
		abandon(mend, open);
}

static void abandon_with_inside(struct mend *mend, struct open_call *open)
{
	abandon_inside(mend, open);
	abandon(mend, open);
}

static void place_inside(struct call *call, const struct open_call *caller)
{
	call->is_adrift = !caller && call->depth;
	call->parent = caller ? caller->call->id : 0;
	call->depth = caller ? caller->call->depth + 1 : 0;
}

static void on_enter(struct mend *mend, struct event event)
{
	struct open_call *caller, *same = map_get(&mend->by_id, event.call->id);

	if (same)
		abandon_with_inside(mend, same);
	while ((caller = innermost(mend, event.call)) && caller->saved_depth >= event.call->depth)
		abandon(mend, caller);

	struct open_call *open =
		mend->spare.count ? mend->spare.items[--mend->spare.count] : NEW(struct open_call);

	arena_reset(&open->copies);
	open->call = call_copy(&open->copies, event.call);
	open->caller = caller;
	open->saved_depth = event.call->depth;
	place_inside(open->call, caller);
	map_put(&mend->by_id, open->call->id, open);
	map_put(&mend->innermost, call_lane(open->call), open);
	mend->has_entries = true;
	event.call = open->call;
	sink_emit(mend->next, &event);
}

/* Its callers may be alone too, so it keeps its distance from the open call around it. */
static void on_alone(struct mend *mend, struct event event)
{
	const struct open_call *around = innermost(mend, event.call);
	struct call call = *event.call;

	if (around && call.depth > around->saved_depth)
		call.depth -= around->saved_depth - around->call->depth;
	event.call = &call;
	event.is_alone = true;
	sink_emit(mend->next, &event);
}

static void on_exit_event(struct mend *mend, struct event event)
{
	struct open_call *open = map_get(&mend->by_id, event.call->id);

	if (!open) {
		on_alone(mend, event);
		return;
	}
	abandon_inside(mend, open);
	open->call->args = event.call->args;
	close_call(mend, open, event);
}

static void on_point(struct mend *mend, struct event event)
{
	struct call call = *event.call;

	if (mend->has_entries)
		place_inside(&call, innermost(mend, &call));
	event.call = &call;
	sink_emit(mend->next, &event);
}

static void abandon_all(struct mend *mend)
{
	AUTO(vector_free) VECTOR(struct open_call *) roots = { 0 };

	map_each(slot, &mend->by_id) {
		if (!((struct open_call *)slot->value)->caller)
			vector_push(&roots, slot->value);
	}
	vector_each(root, &roots)
		abandon_with_inside(mend, *root);
}

static void mend_emit(struct sink *sink, const struct event *event)
{
	struct mend *mend = (struct mend *)sink;

	mend->now_ns = MAX(mend->now_ns, event->time_ns);
	switch (event->type) {
	case EVENT_ENTER:
		return event->is_alone ? on_alone(mend, *event) : on_enter(mend, *event);
	case EVENT_EXIT:
		return on_exit_event(mend, *event);
	case EVENT_POINT:
		return on_point(mend, *event);
	case EVENT_END:
		mend->has_ended = true;
		abandon_all(mend);
		break;
	default:
		break;
	}
	sink_emit(mend->next, event);
}

static void mend_free(struct sink *sink)
{
	struct mend *mend = (struct mend *)sink;

	map_each(slot, &mend->by_id)
		vector_push(&mend->spare, slot->value);
	vector_each(open, &mend->spare) {
		arena_free(&(*open)->copies);
		free(*open);
	}
	vector_free(&mend->spare);
	map_free(&mend->by_id);
	map_free(&mend->innermost);
	sink_free(mend->next);
	free(mend);
}

struct sink *repair_new(struct sink *next, uint64_t *added_exits)
{
	struct mend *mend = NEW(struct mend);

	*mend = (struct mend){
		.sink = { mend_emit, mend_free },
		.next = next,
		.added_exits = added_exits,
	};
	return &mend->sink;
}

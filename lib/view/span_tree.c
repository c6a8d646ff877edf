// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/span_tree.h"

struct tree_level {
	uint64_t id;
	struct shown_span *span; /* NULL for a call */
};

struct tree_lane {
	VECTOR(struct tree_level) levels; /* never none; the outermost first */
};

static struct tree_lane *lane_of(const struct span_tree *tree, const struct call *call)
{
	return map_get(&tree->lanes, call_lane(call));
}

static void place(struct call *call, const struct tree_lane *lane)
{
	call->parent = lane ? vector_last(&lane->levels)->id : 0;
	call->depth = lane ? lane->levels.count : 0;
	call->is_adrift = false;
}

static void push(struct span_tree *tree, struct call *call, struct shown_span *span)
{
	struct tree_lane *lane = lane_of(tree, call);

	place(call, lane);
	if (!lane) {
		lane = tree->spare.count ? tree->spare.items[--tree->spare.count]
					 : NEW(struct tree_lane);
		map_put(&tree->lanes, call_lane(call), lane);
	}
	vector_push(&lane->levels, { call->id, span });
}

static void pop(struct span_tree *tree, const struct call *call)
{
	struct tree_lane *lane = lane_of(tree, call);

	if (!--lane->levels.count)
		vector_push(&tree->spare, map_take(&tree->lanes, call_lane(call)));
}

static void let_go(struct shown_span *span)
{
	if (span->handle)
		*span->handle = NULL;
	span->handle = NULL;
}

static void shown_span_free(struct shown_span *span)
{
	let_go(span);
	arena_free(&span->copies);
	free(span);
}

static void end_top(struct span_tree *tree, struct shown_span *span, struct event exit)
{
	exit.call = span->call;
	exit.time_ns = MAX(exit.time_ns, span->call->start_ns);
	sink_emit(tree->next, &exit);
	pop(tree, span->call);
	shown_span_free(span);
}

static void cut_top(struct span_tree *tree, struct shown_span *span)
{
	span->call->is_doubtful = true;
	end_top(tree, span,
		(struct event){ .type = EVENT_EXIT, .time_ns = tree->now_ns, .end = END_UNSEEN });
}

static struct shown_span *top_span(const struct span_tree *tree, const struct call *call)
{
	const struct tree_lane *lane = lane_of(tree, call);

	return lane ? vector_last(&lane->levels)->span : NULL;
}

/* Those that had to wait for the calls inside them. */
static void end_overdue(struct span_tree *tree, const struct call *call)
{
	for (struct shown_span *span; (span = top_span(tree, call)) && !span->handle;)
		cut_top(tree, span);
}

static void pass_exit(struct span_tree *tree, const struct event *event, struct call *call)
{
	for (struct shown_span *span; (span = top_span(tree, call));)
		cut_top(tree, span);
	if (lane_of(tree, call))
		pop(tree, call);
	place(call, lane_of(tree, call));
	sink_emit(tree->next, event);
	end_overdue(tree, call);
}

void span_tree_pass(struct span_tree *tree, struct event event)
{
	struct call call = *event.call;

	event.call = &call;
	if (event.type == EVENT_EXIT && !event.is_alone)
		return pass_exit(tree, &event, &call);
	if (event.type == EVENT_POINT)
		place(&call, lane_of(tree, &call));
	else if (!event.is_alone)
		push(tree, &call, NULL);
	sink_emit(tree->next, &event);
}

void span_tree_begin(struct span_tree *tree, struct event entry, struct shown_span **handle)
{
	struct shown_span *span = *handle = NEW(struct shown_span);

	span->handle = handle;
	entry.call = span->call = call_copy(&span->copies, entry.call);
	push(tree, span->call, span);
	sink_emit(tree->next, &entry);
}

bool span_tree_can_end(const struct span_tree *tree, const struct shown_span *span)
{
	const struct tree_level *level = vector_last(&lane_of(tree, span->call)->levels);

	while (level->span && level->span != span)
		level--;
	return level->span;
}

void span_tree_end(struct span_tree *tree, struct shown_span *span, struct event exit)
{
	const struct call of_lane = { .task = span->call->task,
				      .pid = span->call->pid,
				      .tid = span->call->tid };

	let_go(span);
	if (!span_tree_can_end(tree, span))
		return;
	for (struct shown_span *inner; (inner = top_span(tree, &of_lane)) != span;)
		cut_top(tree, inner);
	end_top(tree, span, exit);
	end_overdue(tree, &of_lane);
}

void span_tree_free(struct span_tree *tree)
{
	map_each(slot, &tree->lanes)
		vector_push(&tree->spare, slot->value);
	vector_each(lane, &tree->spare) {
		vector_each(level, &(*lane)->levels) {
			if (level->span)
				shown_span_free(level->span);
		}
		vector_free(&(*lane)->levels);
		free(*lane);
	}
	vector_free(&tree->spare);
	map_free(&tree->lanes);
}

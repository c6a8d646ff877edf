// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The rules are those of calls/open_frames.c: a call whose condition needs its return is held, is
 * reported at its end if it passes, and is nobody's parent.
 */
#include "view/replay_condition.h"

#include "trace/copy.h"
#include "values/saved_condition.h"

/* Where a call is in the trace that goes out. */
struct nesting {
	uint64_t parent, holder;
	uint32_t depth;
};

struct tested_call {
	enum saved_outcome outcome;
	struct nesting own, inside;
	uint64_t held_above; /* the innermost held call around it with no shown one between; or 0 */
	bool is_late;
	struct event entry; /* of a held one */
	struct arena copies;
};

struct replay_condition {
	struct sink sink;
	struct sink *next;
	struct tally *tally;
	struct saved_condition *condition;
	struct function_set wanted, within;
	struct map open; /* id -> struct tested_call */
	VECTOR(struct tested_call *) spare;
};

static enum saved_outcome judge(struct replay_condition *filter, const struct event *event)
{
	const struct function *function = event->call->function;
	bool is_root = function_set_has(&filter->within, function);

	if ((event->type == EVENT_POINT && event->kind == POINT_KERNEL) || event_is_sample(event) ||
	    (is_root && filter->wanted.patterns->count &&
	     !function_set_has(&filter->wanted, function)))
		return SAVED_PASSES;

	enum saved_outcome outcome = saved_condition_judge(filter->condition, event);

	return is_root && outcome == SAVED_AWAITS_EXIT ? SAVED_PASSES : outcome;
}

/* Ids grow with the entries, so of two holders the later is the inner. */
static struct tested_call place(const struct replay_condition *filter, const struct call *call)
{
	const struct tested_call *caller = map_get(&filter->open, call->parent);
	struct tested_call tested = { .own = { call->parent, call->holder, call->depth } };

	if (!caller)
		return tested;
	tested.own = caller->inside;
	tested.own.holder = MAX(tested.own.holder, call->holder);
	if (caller->outcome != SAVED_PASSES)
		tested.held_above =
			caller->outcome == SAVED_AWAITS_EXIT ? call->parent : caller->held_above;
	return tested;
}

/* Something is being reported ahead of the held calls around it. */
static void overtake_held(struct replay_condition *filter, const struct tested_call *tested)
{
	for (struct tested_call *held;
	     (held = map_get(&filter->open, tested->held_above)) && !held->is_late; tested = held)
		held->is_late = true;
}

static void emit(struct replay_condition *filter, const struct tested_call *tested,
		 struct event event)
{
	struct call call = *event.call;

	call.parent = tested->own.parent;
	call.holder = tested->own.holder;
	call.depth = tested->own.depth;
	call.is_late |= tested->is_late;
	event.call = &call;
	overtake_held(filter, tested);
	sink_emit(filter->next, &event);
}

static void on_enter(struct replay_condition *filter, const struct event *event)
{
	const struct call *call = event->call;
	struct tested_call *tested = filter->spare.count
					     ? filter->spare.items[--filter->spare.count]
					     : NEW(struct tested_call);
	struct arena copies = tested->copies;

	*tested = place(filter, call);
	tested->copies = copies;
	tested->outcome = judge(filter, event);
	tested->inside = tested->own;
	map_put(&filter->open, call->id, tested);
	if (tested->outcome == SAVED_PASSES) {
		tested->inside.parent = call->id;
		tested->inside.depth++;
		emit(filter, tested, *event);
	} else if (tested->outcome == SAVED_AWAITS_EXIT) {
		tested->inside.holder = call->id;
		arena_reset(&tested->copies);
		tested->entry = event_copy(&tested->copies, event);
	}
}

static void on_exit_event(struct replay_condition *filter, const struct event *event)
{
	struct tested_call *tested = map_take(&filter->open, event->call->id);

	if (!tested)
		return;
	vector_push(&filter->spare, tested);
	if (tested->outcome == SAVED_AWAITS_EXIT && judge(filter, event) == SAVED_PASSES) {
		emit(filter, tested, tested->entry);
		emit(filter, tested, *event);
	} else if (tested->outcome == SAVED_PASSES) {
		emit(filter, tested, *event);
	}
}

static void on_single(struct replay_condition *filter, const struct event *event)
{
	struct tested_call tested = place(filter, event->call);

	if (judge(filter, event) == SAVED_PASSES)
		emit(filter, &tested, *event);
}

static void replay_condition_emit(struct sink *sink, const struct event *event)
{
	struct replay_condition *filter = (struct replay_condition *)sink;

	if (event->type == EVENT_END && filter->tally->reporter)
		filter->tally->has_failed |=
			!saved_condition_report(filter->condition, filter->tally->reporter);
	if (!event_has_call(event))
		sink_emit(filter->next, event);
	else if (event->type == EVENT_POINT || event->is_alone)
		on_single(filter, event);
	else if (event->type == EVENT_ENTER)
		on_enter(filter, event);
	else
		on_exit_event(filter, event);
}

static void replay_condition_free(struct sink *sink)
{
	struct replay_condition *filter = (struct replay_condition *)sink;

	map_each(slot, &filter->open)
		vector_push(&filter->spare, slot->value);
	vector_each(tested, &filter->spare) {
		arena_free(&(*tested)->copies);
		free(*tested);
	}
	vector_free(&filter->spare);
	map_free(&filter->open);
	function_set_free(&filter->wanted);
	function_set_free(&filter->within);
	saved_condition_free(filter->condition);
	sink_free(filter->next);
	free(filter);
}

struct sink *replay_condition_new(struct sink *next, struct request *request,
				  const pattern_vector *patterns, const pattern_vector *within,
				  struct tally *tally)
{
	struct replay_condition *filter = NEW(struct replay_condition);

	*filter = (struct replay_condition){
		.sink = { replay_condition_emit, replay_condition_free },
		.next = next,
		.tally = tally,
		.condition = saved_condition_new(request),
		.wanted = { .patterns = patterns },
		.within = { .patterns = within },
	};
	return &filter->sink;
}

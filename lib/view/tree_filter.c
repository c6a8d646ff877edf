// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/tree_filter.h"

#include "calls/function_set.h"

struct tree_filter {
	struct sink sink;
	struct sink *next;
	const struct tally *tally;
	uint64_t levels;
	struct function_set within;
	struct map inside;			  /* the id of an open call -> its new depth + 1 */
	struct map seen;			  /* the functions that have been inside a root */
	VECTOR(const struct function *) unmarked; /* those that are not yet known to be partial */
	struct map partial;
	bool has_lost_root; /* one has been given up */
	bool has_warned;
	bool has_warned_of_late;
};

static void warn_of_no_entry(struct tree_filter *filter, const struct call *call)
{
	if (!filter->has_warned)
		tally_warn(filter->tally,
			   "--within: a call of %.200s has no entry in the trace, "
			   "so the calls inside it are left out",
			   call->function->name);
	filter->has_warned = true;
}

static void warn_of_late(struct tree_filter *filter, const struct call *call)
{
	bool is_root = function_set_has(&filter->within, call->function);

	if (filter->has_warned_of_late || !(is_root || filter->levels))
		return;
	tally_warn(filter->tally,
		   "%s: a condition on ret reports %.200s after the calls inside it, so %s",
		   is_root ? "--within" : "-D", call->function->name,
		   is_root ? "they are left out" : "it does not count as a level");
	filter->has_warned_of_late = true;
}

static void mark_partial(struct tree_filter *filter, const struct function *function,
			 uint64_t time_ns)
{
	if (map_add(&filter->partial, (uintptr_t)function))
		sink_emit(filter->next,
			  &(struct event){ EVENT_GIVEN_UP, time_ns, .function = function });
}

/* Without a root, the calls inside it cannot be told from the others. */
static void mark_unmarked(struct tree_filter *filter, uint64_t time_ns)
{
	vector_each(function, &filter->unmarked)
		mark_partial(filter, *function, time_ns);
	filter->unmarked.count = 0;
}

static void on_given_up(struct tree_filter *filter, const struct event *event)
{
	mark_partial(filter, event->function, event->time_ns);
	if (!function_set_has(&filter->within, event->function))
		return;
	if (!filter->has_lost_root)
		tally_warn(
			filter->tally,
			"--within: %.200s was given up, so the calls inside it are now left out too",
			event->function->name);
	filter->has_lost_root = true;
	mark_unmarked(filter, event->time_ns);
}

static void note_inside(struct tree_filter *filter, const struct event *event)
{
	if (!map_add(&filter->seen, (uintptr_t)event->call->function))
		return;
	vector_push(&filter->unmarked, event->call->function);
	if (filter->has_lost_root)
		mark_unmarked(filter, event->time_ns);
}

/* Gives the call its place under the roots. False if it has none. */
static bool place(struct tree_filter *filter, const struct event *event, struct call *call)
{
	uintptr_t depth;

	if (event->type == EVENT_EXIT && !event->is_alone) {
		depth = (uintptr_t)map_take(&filter->inside, call->id);
		if (!depth--)
			return false;
	} else {
		depth = (uintptr_t)map_get(&filter->inside, call->parent);
		if (!function_set_has(&filter->within, call->function) && !depth)
			return false;
		if (depth)
			note_inside(filter, event);
		if (event->type == EVENT_ENTER && !event->is_alone)
			map_put(&filter->inside, call->id, (void *)(depth + 1));
		else if (event->type == EVENT_EXIT && !depth)
			warn_of_no_entry(filter, call);
	}
	call->depth = depth;
	call->parent = depth ? call->parent : 0;
	call->is_adrift = false;
	return true;
}

static void tree_filter_emit(struct sink *sink, const struct event *event)
{
	struct tree_filter *filter = (struct tree_filter *)sink;

	if (event->type == EVENT_GIVEN_UP)
		return on_given_up(filter, event);
	if (!event_has_call(event)) {
		if (event->type == EVENT_END)
			tally_warn_unused(filter->tally, &filter->within, "--within ");
		sink_emit(filter->next, event);
		return;
	}

	struct call call = *event->call;
	struct event placed = *event;

	placed.call = &call;
	if (call.is_late)
		warn_of_late(filter, &call);
	if ((!filter->within.patterns->count || place(filter, event, &call)) &&
	    (!filter->levels || call.depth < filter->levels))
		sink_emit(filter->next, &placed);
	else
		sink_tick(filter->next, event->time_ns);
}

static void tree_filter_free(struct sink *sink)
{
	struct tree_filter *filter = (struct tree_filter *)sink;

	sink_free(filter->next);
	function_set_free(&filter->within);
	map_free(&filter->inside);
	map_free(&filter->seen);
	vector_free(&filter->unmarked);
	map_free(&filter->partial);
	free(filter);
}

struct sink *tree_filter_new(struct sink *next, const pattern_vector *within, uint64_t levels,
			     const struct tally *tally)
{
	struct tree_filter *filter = NEW(struct tree_filter);

	*filter = (struct tree_filter){
		.sink = { tree_filter_emit, tree_filter_free },
		.next = next,
		.tally = tally,
		.levels = levels,
		.within = { .patterns = within },
	};
	return &filter->sink;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/tree_filter.h"

#include "view/selector.h"

struct scope {
	struct sink sink;
	struct sink *next;
	const struct tally *tally;
	uint64_t levels;
	struct selector within;
	struct map inside; /* the id of an open call -> its new depth + 1 */
	bool has_warned;
	bool has_warned_of_late;
};

static void warn_of_no_entry(struct scope *scope, const struct call *call)
{
	if (!scope->has_warned)
		tally_warn(scope->tally,
			   "--within: a call of %.200s has no entry in the trace, "
			   "so the calls inside it are left out",
			   call->function->name);
	scope->has_warned = true;
}

static void warn_of_late(struct scope *scope, const struct call *call)
{
	bool is_root = selector_has(&scope->within, call->function);

	if (scope->has_warned_of_late || !(is_root || scope->levels))
		return;
	tally_warn(scope->tally,
		   "%s: a condition on ret reports %.200s after the calls inside it, so %s",
		   is_root ? "--within" : "-D", call->function->name,
		   is_root ? "they are left out" : "it does not count as a level");
	scope->has_warned_of_late = true;
}

/* Gives the call its place under the roots. False if it has none. */
static bool place(struct scope *scope, const struct event *event, struct call *call)
{
	uintptr_t depth;

	if (event->type == EVENT_EXIT && !event->is_alone) {
		depth = (uintptr_t)map_take(&scope->inside, call->id);
		if (!depth--)
			return false;
	} else {
		depth = (uintptr_t)map_get(&scope->inside, call->parent);
		if (!selector_has(&scope->within, call->function) && !depth)
			return false;
		if (event->type == EVENT_ENTER && !event->is_alone)
			map_put(&scope->inside, call->id, (void *)(depth + 1));
		else if (event->type == EVENT_EXIT && !depth)
			warn_of_no_entry(scope, call);
	}
	call->depth = depth;
	call->parent = depth ? call->parent : 0;
	call->is_adrift = false;
	return true;
}

static void scope_emit(struct sink *sink, const struct event *event)
{
	struct scope *scope = (struct scope *)sink;

	if (!event_has_call(event)) {
		if (event->type == EVENT_END)
			selector_warn_unused(&scope->within, scope->tally, "--within ");
		sink_emit(scope->next, event);
		return;
	}

	struct call call = *event->call;
	struct event placed = *event;

	placed.call = &call;
	if (call.is_late)
		warn_of_late(scope, &call);
	if ((!scope->within.patterns->count || place(scope, event, &call)) &&
	    (!scope->levels || call.depth < scope->levels))
		sink_emit(scope->next, &placed);
	else
		sink_tick(scope->next, event->time_ns);
}

static void scope_free(struct sink *sink)
{
	struct scope *scope = (struct scope *)sink;

	sink_free(scope->next);
	selector_free(&scope->within);
	map_free(&scope->inside);
	free(scope);
}

struct sink *scope_new(struct sink *next, const pattern_vector *within, uint64_t levels,
		       const struct tally *tally)
{
	struct scope *scope = NEW(struct scope);

	*scope = (struct scope){
		.sink = { scope_emit, scope_free },
		.next = next,
		.tally = tally,
		.levels = levels,
		.within = { .patterns = within },
	};
	return &scope->sink;
}

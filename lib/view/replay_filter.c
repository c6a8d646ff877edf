// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/replay_filter.h"

#include <sys/param.h>

#include "calls/function_set.h"

struct pick {
	struct sink sink;
	struct sink *next;
	struct replay_filter_options options;
	struct tally *tally;
	struct function_set wanted;
	struct function_set within;
	struct function_set unwanted;
	uint64_t now_ns;
	bool has_stacks;
};

static bool is_wanted(struct pick *pick, const struct event *event)
{
	const struct function *function = event->call->function;

	if (function_set_has(&pick->unwanted, function))
		return false;
	return !pick->wanted.patterns->count || function_set_has(&pick->wanted, function) ||
	       function_set_has(&pick->within, function);
}

static void on_call(struct pick *pick, struct event event)
{
	struct call call = *event.call;

	if (pick->options.has_no_args) {
		call.args.count = 0;
		call.is_variadic = false;
		event.call = &call;
		event.ret = NULL;
	}
	pick->has_stacks |= event.stack != NULL;
	sink_emit(pick->next, &event);
}

static void on_end(struct pick *pick, struct event event)
{
	tally_warn_unused(pick->tally, &pick->wanted, "");
	if (pick->options.wants_stacks && !pick->has_stacks)
		tally_warn(pick->tally, "-k: the trace was saved without stacks");
	if (pick->tally->is_satisfied) {
		event.time_ns = pick->now_ns;
		event.lost = pick->tally->lost;
	}
	sink_emit(pick->next, &event);
}

static void pick_emit(struct sink *sink, const struct event *event)
{
	struct pick *pick = (struct pick *)sink;
	uint64_t limit_ns = pick->options.duration_ns ?: UINT64_MAX;

	if (!pick->tally->is_satisfied)
		pick->now_ns = MAX(pick->now_ns, MIN(event->time_ns, limit_ns));
	pick->tally->is_satisfied |= event->time_ns > limit_ns;
	if (event->type == EVENT_END)
		on_end(pick, *event);
	else if (pick->tally->is_satisfied)
		return;
	else if (!event_has_call(event))
		sink_emit(pick->next, event);
	else if (is_wanted(pick, event))
		on_call(pick, *event);
}

static void pick_free(struct sink *sink)
{
	struct pick *pick = (struct pick *)sink;

	sink_free(pick->next);
	function_set_free(&pick->wanted);
	function_set_free(&pick->within);
	function_set_free(&pick->unwanted);
	free(pick);
}

struct sink *replay_filter_new(struct sink *next, struct replay_filter_options options,
			       struct tally *tally)
{
	struct pick *pick = NEW(struct pick);

	*pick = (struct pick){
		.sink = { pick_emit, pick_free },
		.next = next,
		.options = options,
		.tally = tally,
		.wanted = { .patterns = options.patterns },
		.within = { .patterns = options.within },
		.unwanted = { .patterns = options.exclusions },
	};
	return &pick->sink;
}

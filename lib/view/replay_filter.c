// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/replay_filter.h"

#include <sys/param.h>

#include "calls/function_set.h"

struct replay_filter {
	struct sink sink;
	struct sink *next;
	struct replay_filter_options options;
	struct tally *tally;
	struct function_set wanted;
	struct function_set within;
	struct function_set unwanted;
	uint64_t now_ns;
	bool has_stacks;
	bool has_cpu;
};

static bool is_wanted(struct replay_filter *filter, const struct function *function)
{
	if (function_set_has(&filter->unwanted, function))
		return false;
	return !filter->wanted.patterns->count || function_set_has(&filter->wanted, function) ||
	       function_set_has(&filter->within, function) || function->is_span;
}

static void on_call(struct replay_filter *filter, const struct event *event)
{
	filter->has_stacks |= event->stack != NULL;
	filter->has_cpu |= event->has_cpu;
	sink_emit(filter->next, event);
}

static void on_end(struct replay_filter *filter, struct event event)
{
	tally_warn_unused(filter->tally, &filter->wanted, "");
	if (filter->options.wants_stacks && !filter->has_stacks)
		tally_warn(filter->tally, "the trace was saved without stacks (-k)");
	if (filter->options.wants_cpu && !filter->has_cpu)
		tally_warn(filter->tally, "the trace was saved without CPU times (--cpu)");
	if (filter->tally->is_satisfied) {
		event.time_ns = filter->now_ns;
		event.lost = filter->tally->lost;
	}
	sink_emit(filter->next, &event);
}

static void replay_filter_emit(struct sink *sink, const struct event *event)
{
	struct replay_filter *filter = (struct replay_filter *)sink;
	uint64_t limit_ns = filter->options.duration_ns ?: UINT64_MAX;

	if (!filter->tally->is_satisfied)
		filter->now_ns = MAX(filter->now_ns, MIN(event->time_ns, limit_ns));
	filter->tally->is_satisfied |= event->time_ns > limit_ns;
	if (event->type == EVENT_END)
		on_end(filter, *event);
	else if (filter->tally->is_satisfied ||
		 (event->type == EVENT_GIVEN_UP && !is_wanted(filter, event->function)))
		return;
	else if (!event_has_call(event))
		sink_emit(filter->next, event);
	else if (is_wanted(filter, event->call->function))
		on_call(filter, event);
}

static void replay_filter_free(struct sink *sink)
{
	struct replay_filter *filter = (struct replay_filter *)sink;

	sink_free(filter->next);
	function_set_free(&filter->wanted);
	function_set_free(&filter->within);
	function_set_free(&filter->unwanted);
	free(filter);
}

struct sink *replay_filter_new(struct sink *next, struct replay_filter_options options,
			       struct tally *tally)
{
	struct replay_filter *filter = NEW(struct replay_filter);

	*filter = (struct replay_filter){
		.sink = { replay_filter_emit, replay_filter_free },
		.next = next,
		.options = options,
		.tally = tally,
		.wanted = { .patterns = options.patterns },
		.within = { .patterns = options.within },
		.unwanted = { .patterns = options.exclusions },
	};
	return &filter->sink;
}

struct no_args_filter {
	struct sink sink;
	struct sink *next;
};

static void no_args_emit(struct sink *sink, const struct event *event)
{
	struct event bare = *event;
	struct call call;

	if (event_has_call(event)) {
		call = *event->call;
		call.args.count = call.added_args = 0;
		call.is_variadic = false;
		bare.call = &call;
		bare.ret = bare.exception = NULL;
		bare.after.count = 0;
	}
	sink_emit(((struct no_args_filter *)sink)->next, &bare);
}

static void no_args_free(struct sink *sink)
{
	sink_free(((struct no_args_filter *)sink)->next);
	free(sink);
}

struct sink *replay_no_args_new(struct sink *next)
{
	struct no_args_filter *filter = NEW(struct no_args_filter);

	*filter = (struct no_args_filter){ { no_args_emit, no_args_free }, next };
	return &filter->sink;
}

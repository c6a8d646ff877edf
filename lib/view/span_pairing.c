// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An END belongs to the latest BEGIN. A second BEGIN before it is either nested, or comes after an
 * error that skipped the END. It is taken as nested if it is deeper on the stack, or once ENDs have
 * shown that the span nests; otherwise the first ends unseen.
 *
 * A span is a node of the call tree until one is found to cross the bounds of a call or of another
 * span. That one has no place for its exit, and the later ones get a lane of their own.
 */
#include "view/span_pairing.h"

#include "base/text.h"
#include "view/span_tree.h"

#define TASKS_PER_SPAN 1000000000

_Static_assert(MAX_SPANS <= 8 * sizeof((struct span_marks){ 0 }.ends), "each span needs a bit");

struct span_kind {
	struct function function;
	struct function_set begin, end; /* in a saved trace */
	bool nests;
	bool is_apart;
	bool is_given_up; /* as its BEGIN or its END is */
};

struct open_span {
	struct open_span *outer;
	struct shown_span *shown; /* NULL if its BEGIN failed --if, or it has been cut short */
	uint64_t start_ns;
	uint64_t position;
	uint64_t end_id; /* of the call of END that it is waiting for, or 0 */
	uint32_t depth;
	bool is_wanted;
	bool is_doubtful;
};

struct span_lane {
	pid_t pid;
	size_t open_count;
	struct open_span *innermost[MAX_SPANS];
	uint32_t restarted; /* the kinds of which a span has been taken as abandoned */
};

struct spans {
	struct sink sink;
	struct span_options options;
	struct tally *tally;
	struct span_kind kinds[MAX_SPANS];
	struct function_set patterns, within;
	struct span_tree tree;
	struct map lanes;
	size_t open_count;
	uint64_t dropped;
};

/* Each id is followed by one for each span, so that all stay in the order of their entries. */
static struct call renumbered(const struct spans *spans, const struct call *call)
{
	uint64_t step = spans->options.spans->count + 1;
	struct call copy = *call;

	copy.id = (call->id - 1) * step + 1;
	copy.parent = call->parent ? (call->parent - 1) * step + 1 : 0;
	copy.holder = call->holder ? (call->holder - 1) * step + 1 : 0;
	return copy;
}

static void close_span(struct spans *spans, struct span_lane *lane, size_t kind, struct event exit)
{
	struct open_span *span = lane->innermost[kind];

	exit.type = EVENT_EXIT;
	exit.time_ns = exit.time_ns ?: spans->tree.now_ns;
	if (span->shown)
		span_tree_end(&spans->tree, span->shown, exit);
	lane->innermost[kind] = span->outer;
	lane->open_count--;
	spans->open_count--;
	free(span);
}

/* It may have been over for long, so its age says nothing. */
static void abandon(struct spans *spans, struct span_lane *lane, size_t kind)
{
	if (lane->innermost[kind]->shown)
		lane->innermost[kind]->shown->call->is_doubtful = true;
	close_span(spans, lane, kind, (struct event){ .end = END_UNSEEN });
}

static void set_apart(struct spans *spans, struct span_kind *kind)
{
	if (!kind->is_apart)
		tally_warn(spans->tally,
			   "'%.200s' does not nest with the other calls or spans: those of it that "
			   "were open are not timed, and later ones are a task of their own",
			   kind->function.name);
	kind->is_apart = true;
}

static void add_cpu_time(struct event *exit, const struct call *begin, const struct event *end)
{
	struct cpu_clock from = begin->cpu_clock, to = end->call->cpu_clock;

	exit->has_cpu =
		from.era && from.era == to.era && (end->type == EVENT_POINT || end->has_cpu);
	if (exit->has_cpu)
		exit->cpu_ns = to.ran_ns + end->cpu_ns - from.ran_ns;
}

static void finish(struct spans *spans, struct span_lane *lane, size_t kind,
		   const struct event *end)
{
	const struct open_span *span = lane->innermost[kind];

	if (span->is_doubtful || end->call->is_doubtful || end->type == EVENT_ENTER)
		return abandon(spans, lane, kind);

	struct event exit = { .time_ns = end->time_ns,
			      .end = end->end,
			      .exception = end->exception };

	if (span->shown)
		add_cpu_time(&exit, span->shown->call, end);
	if (span->is_wanted && event_has_duration(&exit) &&
	    !(span->shown && span_tree_can_end(&spans->tree, span->shown)))
		set_apart(spans, &spans->kinds[kind]);
	close_span(spans, lane, kind, exit);
}

/* It has the file and the place of the first of its functions to be seen. */
static const struct function *function_of_span(struct spans *spans, size_t index,
					       const struct function *seen)
{
	struct function *function = &spans->kinds[index].function;

	if (!function->name) {
		*function = *seen;
		function->name = spans->options.spans->items[index].text;
		function->within = NULL;
		function->is_span = true;
	}
	return function;
}

static void show(struct spans *spans, size_t index, const struct event *event,
		 struct open_span *span)
{
	struct span_kind *kind = &spans->kinds[index];
	struct call call = renumbered(spans, event->call);

	call.id += index + 1;
	call.function = function_of_span(spans, index, call.function);
	call.is_late = false;
	/* The variables at a line are not parameters, so a replay must not number them. */
	if (event->type == EVENT_POINT && event->kind != POINT_USDT)
		call.added_args = MIN(call.args.count, UINT8_MAX);
	if (kind->is_apart) {
		call.task = (index + 1) * TASKS_PER_SPAN + (call.task ?: (uint64_t)call.tid);
		call.holder = 0;
	}
	span_tree_begin(&spans->tree,
			(struct event){ EVENT_ENTER, call.start_ns, &call, .stack = event->stack },
			&span->shown);
}

static bool is_nested_in(const struct span_kind *kind, const struct open_span *outer,
			 const struct call *call)
{
	return kind->nests || outer->end_id || call->position < outer->position;
}

static void begin(struct spans *spans, struct span_lane *lane, size_t kind,
		  const struct event *event)
{
	const struct call *call = event->call;

	while (lane->innermost[kind] &&
	       !is_nested_in(&spans->kinds[kind], lane->innermost[kind], call)) {
		abandon(spans, lane, kind);
		lane->restarted |= 1u << kind;
	}

	bool is_full = spans->open_count == MAX_OPEN_SPANS;

	/* With any span forgotten, its END would be taken for that of an outer one. */
	if (is_full ||
	    (lane->innermost[kind] && lane->innermost[kind]->depth + 1 == MAX_SPAN_DEPTH)) {
		while (lane->innermost[kind])
			abandon(spans, lane, kind);
		lane->restarted &= ~(1u << kind);
	}
	if (is_full) {
		spans->dropped += !call->is_rejected;
		return;
	}

	struct open_span *outer = lane->innermost[kind], *span = NEW(struct open_span);

	*span = (struct open_span){ .outer = outer,
				    .start_ns = call->start_ns,
				    .position = call->position,
				    .depth = outer ? outer->depth + 1 : 0,
				    .is_wanted = !call->is_rejected,
				    .is_doubtful = call->is_doubtful };
	lane->innermost[kind] = span;
	lane->open_count++;
	spans->open_count++;
	if (span->is_wanted)
		show(spans, kind, event, span);
}

/* It shows that the span nests, if one has been taken as abandoned. */
static void note_spare_end(struct spans *spans, const struct span_lane *lane, size_t kind)
{
	spans->kinds[kind].nests |= lane->restarted >> kind & 1;
}

/* At a point, or at the entry of a function whose return is to end the span. */
static void reach_end(struct spans *spans, struct span_lane *lane, size_t kind,
		      const struct event *event)
{
	struct open_span *span = lane->innermost[kind];

	if (event->type == EVENT_ENTER && !event->is_alone) {
		if (span && !span->end_id)
			span->end_id = event->call->id;
	} else if (span) {
		finish(spans, lane, kind, event);
	} else {
		note_spare_end(spans, lane, kind);
	}
}

static void return_from_end(struct spans *spans, struct span_lane *lane, size_t kind,
			    const struct event *event)
{
	const struct open_span *span = lane->innermost[kind];

	if (!span)
		return note_spare_end(spans, lane, kind);
	/* One that began inside this call was not there to be told at its entry. */
	if (!span->end_id && span->start_ns >= event->call->start_ns)
		finish(spans, lane, kind, event);
	for (span = lane->innermost[kind]; span && span->end_id != event->call->id;)
		span = span->outer;
	if (!span)
		return;
	while (lane->innermost[kind] != span)
		abandon(spans, lane, kind);
	finish(spans, lane, kind, event);
}

static void on_mark(struct spans *spans, const struct event *event, struct span_marks marks)
{
	uint64_t key = call_lane(event->call);
	struct span_lane *lane = map_take(&spans->lanes, key) ?: NEW(struct span_lane);
	bool is_return = event->type == EVENT_EXIT && !event->is_alone;
	size_t count = spans->options.spans->count;

	lane->pid = event->call->pid;
	/* One point may end a span and begin the next; one function is a span by itself. */
	for (size_t i = count; event->type == EVENT_POINT && i--;) {
		if (marks.ends >> i & 1)
			reach_end(spans, lane, i, event);
	}
	for (size_t i = 0; !is_return && i < count; i++) {
		if (marks.begins >> i & 1 && !spans->kinds[i].is_given_up)
			begin(spans, lane, i, event);
	}
	for (size_t i = count; event->type != EVENT_POINT && i--;) {
		if (marks.ends >> i & 1)
			(is_return ? return_from_end : reach_end)(spans, lane, i, event);
	}
	if (lane->open_count || (lane->restarted && spans->lanes.count < MAX_OPEN_SPANS))
		map_put(&spans->lanes, key, lane);
	else
		free(lane);
}

static struct span_marks marks_of(struct spans *spans, const struct function *function)
{
	struct span_marks marks = function->span_marks;

	for (size_t i = 0; spans->options.patterns && i < spans->options.spans->count; i++) {
		marks.begins |= function_set_has(&spans->kinds[i].begin, function) << i;
		marks.ends |= function_set_has(&spans->kinds[i].end, function) << i;
	}
	return marks;
}

static bool is_kept(struct spans *spans, const struct function *function)
{
	return !spans->options.patterns || function_set_has(&spans->patterns, function) ||
	       function_set_has(&spans->within, function);
}

/* The spans that it begins or ends are given up in its place. */
static void on_given_up(struct spans *spans, const struct event *event)
{
	struct span_marks marks = marks_of(spans, event->function);
	struct event passed = *event;

	if (!span_marks_any(marks) && is_kept(spans, event->function))
		sink_emit(spans->tree.next, event);
	for (size_t i = 0; i < spans->options.spans->count; i++) {
		if (!((marks.begins | marks.ends) >> i & 1) || spans->kinds[i].is_given_up)
			continue;
		spans->kinds[i].is_given_up = true;
		map_each(slot, &spans->lanes) {
			while (((struct span_lane *)slot->value)->innermost[i])
				abandon(spans, slot->value, i);
		}
		passed.function = function_of_span(spans, i, event->function);
		sink_emit(spans->tree.next, &passed);
	}
}

static void on_call(struct spans *spans, const struct event *event)
{
	const struct function *function = event->call->function;
	struct span_marks marks = marks_of(spans, function);

	if (span_marks_any(marks)) {
		on_mark(spans, event, marks);
	} else if (is_kept(spans, function)) {
		struct call call = renumbered(spans, event->call);
		struct event passed = *event;

		passed.call = &call;
		span_tree_pass(&spans->tree, passed);
	}
}

static void end_lane(struct spans *spans, struct span_lane *lane, bool is_doubtful)
{
	for (size_t i = MAX_SPANS; lane && i--;) {
		while (lane->innermost[i] && is_doubtful)
			abandon(spans, lane, i);
		while (lane->innermost[i])
			close_span(spans, lane, i, (struct event){ .end = END_UNSEEN });
	}
	free(lane);
}

/* Of one process, or with 0 of all. */
static void end_lanes(struct spans *spans, pid_t pid, bool is_doubtful)
{
	AUTO(vector_free) VECTOR(uint64_t) keys = { 0 };

	map_each(slot, &spans->lanes) {
		if (!pid || ((struct span_lane *)slot->value)->pid == pid)
			vector_push(&keys, slot->key);
	}
	vector_each(key, &keys)
		end_lane(spans, map_take(&spans->lanes, *key), is_doubtful);
}

static void on_end(struct spans *spans)
{
	end_lanes(spans, 0, false);
	for (size_t i = 0; spans->options.patterns && i < spans->options.spans->count; i++) {
		tally_warn_unused(spans->tally, &spans->kinds[i].begin, "--span: ");
		tally_warn_unused(spans->tally, &spans->kinds[i].end, "--span: ");
	}
	if (spans->dropped)
		tally_warn(spans->tally, "left out %ju span%s, as %d were open already",
			   (uintmax_t)spans->dropped, plural(spans->dropped), MAX_OPEN_SPANS);
}

static void spans_emit(struct sink *sink, const struct event *event)
{
	struct spans *spans = (struct spans *)sink;

	spans->tree.now_ns = MAX(spans->tree.now_ns, event->time_ns);
	switch (event->type) {
	case EVENT_ENTER:
	case EVENT_EXIT:
	case EVENT_POINT:
		return on_call(spans, event);
	case EVENT_GIVEN_UP:
		return on_given_up(spans, event);
	case EVENT_THREAD_END:
		return end_lane(spans, map_take(&spans->lanes, (uint32_t)event->tid), true);
	case EVENT_EXEC:
		return end_lanes(spans, event->pid, true);
	case EVENT_START:
		spans->tally->has_only_points = false;
		break;
	case EVENT_END:
		on_end(spans);
		break;
	default:
		break;
	}
	sink_emit(spans->tree.next, event);
	/* An END and the next BEGIN may both be missing. */
	if (event->type == EVENT_LOST)
		end_lanes(spans, 0, true);
}

static void span_lane_free(struct span_lane *lane)
{
	for (size_t i = 0; i < MAX_SPANS; i++) {
		for (struct open_span *span; (span = lane->innermost[i]); free(span))
			lane->innermost[i] = span->outer;
	}
	free(lane);
}

static void spans_sink_free(struct sink *sink)
{
	struct spans *spans = (struct spans *)sink;

	sink_free(spans->tree.next);
	span_tree_free(&spans->tree);
	map_each(slot, &spans->lanes)
		span_lane_free(slot->value);
	map_free(&spans->lanes);
	for (size_t i = 0; i < MAX_SPANS; i++) {
		function_set_free(&spans->kinds[i].begin);
		function_set_free(&spans->kinds[i].end);
	}
	function_set_free(&spans->patterns);
	function_set_free(&spans->within);
	free(spans);
}

struct sink *span_pairing_new(struct sink *next, struct span_options options, struct tally *tally)
{
	struct spans *spans = NEW(struct spans);

	*spans = (struct spans){
		.sink = { spans_emit, spans_sink_free },
		.options = options,
		.tally = tally,
		.patterns.patterns = options.patterns,
		.within.patterns = options.within,
		.tree.next = next,
	};
	for (size_t i = 0; i < options.spans->count; i++) {
		spans->kinds[i].begin.patterns = &options.spans->items[i].begin;
		spans->kinds[i].end.patterns = &options.spans->items[i].end;
	}
	return &spans->sink;
}

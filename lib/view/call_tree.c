// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An entry's line is held back for a moment, in case the call's end comes next in its thread and
 * makes it the only line. Lines behind a held one queue up, so that the output is in time order.
 */
#include "view/call_tree.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/map.h"
#include "base/memory.h"
#include "view/color.h"
#include "view/text_value.h"

enum {
	MAX_INDENT = 1024,
	MAX_QUEUE_LENGTH = 1 << 17, /* for a saved trace whose clock stands still */
	RECENT_HELD = 8,
};

struct tree_line {
	struct tree_line *next;
	struct column_values columns;
	uint64_t held_id; /* the call whose end would complete it, or 0 */
	uint64_t added_ns;
	struct buffer body;
};

struct call_tree {
	struct sink sink;
	struct buffer *out;
	struct column_writer columns;
	uint64_t now_ns; /* an entry that a filter held back is older */
	struct tree_line *first, *last, *spare;
	size_t queued;
	struct tree_line *recent_held[RECENT_HELD]; /* by the low bits of their threads' ids */
	struct map held;			    /* tid -> line, for the others */
	struct map names;			    /* function -> buffer, escaped once */
	const struct function *last_named;
	const struct buffer *last_name;
};

static void paint(const struct call_tree *tree, struct buffer *out, enum color color)
{
	color_set(out, tree->columns.style.has_color, color);
}

/* The line that the thread has held back, or NULL. */
static inline struct tree_line *take_held(struct call_tree *tree, pid_t tid)
{
	struct tree_line **recent = &tree->recent_held[(unsigned)tid % RECENT_HELD];

	if (*recent && (*recent)->columns.tid == tid)
		return TAKE(*recent);
	return tree->held.count ? map_take(&tree->held, tid) : NULL;
}

static inline void replace_recent(struct call_tree *tree, size_t index, struct tree_line *line)
{
	struct tree_line *old = tree->recent_held[index];

	tree->recent_held[index] = line;
	if (old)
		map_put(&tree->held, old->columns.tid, old);
}

/* Leaves all the held lines in the map. */
static void file_recent(struct call_tree *tree)
{
	for (size_t i = 0; i < RECENT_HELD; i++)
		replace_recent(tree, i, NULL);
}

static void print(struct call_tree *tree, const struct tree_line *line)
{
	column_writer_add(&tree->columns, tree->out, &line->columns);

	char *at = buffer_room(tree->out, line->body.length + 1);

	tree->out->length += line->body.length + 1;
	at[line->body.length] = '\n';
	memcpy(at, line->body.bytes, line->body.length);
}

/* The call has something inside, or is taking its time. */
static void open_brace(struct tree_line *line)
{
	buffer_text(&line->body, " {");
	line->held_id = 0;
}

static inline bool is_ready(const struct call_tree *tree, const struct tree_line *line)
{
	return line && (!line->held_id || tree->now_ns - line->added_ns >= CALL_TREE_MAX_HOLD_NS ||
			tree->queued >= MAX_QUEUE_LENGTH);
}

static void print_ready(struct call_tree *tree)
{
	for (struct tree_line *line; is_ready(tree, line = tree->first);) {
		if (line->held_id)
			open_brace(take_held(tree, line->columns.tid));
		print(tree, line);
		tree->first = line->next;
		tree->queued--;
		line->next = tree->spare;
		tree->spare = line;
	}
}

static inline struct tree_line *add_line(struct call_tree *tree, uint64_t time_ns,
					 const struct call *call)
{
	struct tree_line *line = tree->spare ?: NEW(struct tree_line);

	tree->spare = line->next;
	*line = (struct tree_line){
		.columns = { time_ns, .duration_ns = NO_TIME, .cpu_ns = NO_TIME },
		.added_ns = tree->now_ns,
		.body = line->body,
	};
	tree->queued++;
	line->body.length = 0;
	if (call) {
		line->columns.pid = call->pid;
		line->columns.tid = call->tid;
		line->columns.task = call->task;
		line->columns.comm = call->comm;
		if (call->depth)
			buffer_repeat(&line->body, ' ', (size_t)2 * MIN(call->depth, MAX_INDENT));
	}
	*(tree->first ? &tree->last->next : &tree->first) = line;
	return tree->last = line;
}

static __attribute__((noinline)) const struct buffer *name_of(struct call_tree *tree,
							      const struct function *function)
{
	struct buffer *name = map_get(&tree->names, (uintptr_t)function);

	if (!name) {
		name = NEW(struct buffer);
		paint(tree, name, COLOR_NAME);
		escape_text(name, function->name, ESCAPE_PLAIN);
		paint(tree, name, COLOR_PLAIN);
		map_put(&tree->names, (uintptr_t)function, name);
	}
	return name;
}

static inline void add_name(struct call_tree *tree, struct buffer *out,
			    const struct function *function)
{
	if (function != tree->last_named) {
		tree->last_named = function;
		tree->last_name = name_of(tree, function);
	}
	buffer_add(out, tree->last_name->bytes, tree->last_name->length);
}

static void add_stack(struct call_tree *tree, const struct call *call,
		      const struct backtrace *stack)
{
	for (size_t i = 0; i < stack->count + stack->is_cut; i++) {
		struct buffer *body = &add_line(tree, call->start_ns, call)->body;

		paint(tree, body, COLOR_DIM);
		buffer_text(body, "    #");
		buffer_unsigned(body, i);
		buffer_char(body, ' ');
		if (i < stack->count)
			text_add_frame(body, stack->frames[i]);
		else
			buffer_text(body, "<cut>");
		paint(tree, body, COLOR_PLAIN);
	}
}

/* A goroutine or fiber may have moved to another thread since its caller began. */
static void open_caller(struct call_tree *tree, const struct call *call)
{
	file_recent(tree);
	if (!tree->held.count)
		return;
	map_each(slot, &tree->held) {
		const struct tree_line *line = slot->value;

		if (line->held_id == call->parent)
			return open_brace(take_held(tree, line->columns.tid));
	}
}

/* Returns the line of the call itself. Those of its stack follow it. */
static struct tree_line *add_call(struct call_tree *tree, const struct event *event)
{
	const struct call *call = event->call;
	struct tree_line *line = add_line(tree, call->start_ns, call);

	if (call->task)
		open_caller(tree, call);
	add_name(tree, &line->body, call->function);
	buffer_char(&line->body, '(');
	if (event->detail)
		escape_text(&line->body, event->detail, ESCAPE_PLAIN);
	else
		text_add_values(&line->body, call->args);
	if (call->is_variadic)
		buffer_text(&line->body, call->args.count ? ", ..." : "...");
	buffer_char(&line->body, ')');
	if (event->stack)
		add_stack(tree, call, event->stack);
	return line;
}

static void on_enter_or_point(struct call_tree *tree, const struct event *event)
{
	struct tree_line *outer = take_held(tree, event->call->tid);
	struct tree_line *line = add_call(tree, event);

	if (outer)
		open_brace(outer);
	if (event->type == EVENT_POINT) {
		buffer_text(&line->body, " <");
		buffer_text(&line->body, point_kind_name(event->kind));
		buffer_char(&line->body, '>');
	} else if (!event->is_alone) {
		line->held_id = event->call->id;
		replace_recent(tree, (unsigned)line->columns.tid % RECENT_HELD, line);
	}
}

static void on_exit_event(struct call_tree *tree, const struct event *event)
{
	const struct call *call = event->call;
	struct tree_line *line = take_held(tree, call->tid);

	if (line && line->held_id != call->id)
		open_brace(TAKE(line));
	if (event->is_alone) {
		line = add_call(tree, event);
	} else if (!line) {
		line = add_line(tree, event->time_ns, call);
		buffer_text(&line->body, "} ");
		add_name(tree, &line->body, call->function);
	}
	line->held_id = 0;
	if (event_has_duration(event))
		line->columns.duration_ns = event->time_ns - call->start_ns;
	if (event->has_cpu)
		line->columns.cpu_ns = event->cpu_ns;
	if (event->end != END_RETURN) {
		paint(tree, &line->body, COLOR_ALARM);
		buffer_format(&line->body, " <%s", call_end_name(event->end));
		if (event->exception) {
			buffer_text(&line->body, " by ");
			text_add_value(&line->body, event->exception);
		}
		buffer_char(&line->body, '>');
		paint(tree, &line->body, COLOR_PLAIN);
	} else if (event->ret) {
		buffer_text(&line->body, " = ");
		paint(tree, &line->body, COLOR_VALUE);
		text_add_value(&line->body, event->ret);
		paint(tree, &line->body, COLOR_PLAIN);
	}
	if (event->after.count)
		text_add_after(&line->body, event->after);
}

static void on_lost(struct call_tree *tree, const struct event *event)
{
	struct buffer *body = &add_line(tree, event->time_ns, NULL)->body;

	file_recent(tree);
	map_each(slot, &tree->held)
		open_brace(slot->value);
	map_free(&tree->held);
	paint(tree, body, COLOR_ALARM);
	text_add_loss(body, event->lost);
	paint(tree, body, COLOR_PLAIN);
}

static void on_start(struct call_tree *tree, const struct event *event)
{
	tree->columns.clock.epoch_ns = event->epoch_ns;
	if (!tree->columns.style.is_terminal)
		return;
	paint(tree, tree->out, COLOR_DIM);
	column_writer_add_header(&tree->columns, tree->out);
	buffer_text(tree->out, "CALL");
	paint(tree, tree->out, COLOR_PLAIN);
	buffer_char(tree->out, '\n');
}

static void call_tree_emit(struct sink *sink, const struct event *event)
{
	struct call_tree *tree = (struct call_tree *)sink;

	/* First, so that how lines join depends on the events' times and not on when ticks come. */
	tree->now_ns = event->type == EVENT_END ? UINT64_MAX : MAX(tree->now_ns, event->time_ns);
	print_ready(tree);
	if (event->type == EVENT_START)
		on_start(tree, event);
	else if (event->type == EVENT_ENTER || event->type == EVENT_POINT)
		on_enter_or_point(tree, event);
	else if (event->type == EVENT_EXIT)
		on_exit_event(tree, event);
	else if (event->type == EVENT_LOST)
		on_lost(tree, event);
}

static void free_lines(struct tree_line *line)
{
	for (struct tree_line *next; line; line = next) {
		next = line->next;
		buffer_free(&line->body);
		free(line);
	}
}

static void call_tree_free(struct sink *sink)
{
	struct call_tree *tree = (struct call_tree *)sink;

	free_lines(tree->first);
	free_lines(tree->spare);
	map_each(slot, &tree->names) {
		buffer_free(slot->value);
		free(slot->value);
	}
	map_free(&tree->names);
	map_free(&tree->held);
	free(tree);
}

struct sink *call_tree_new(struct buffer *out, struct column_style style)
{
	struct call_tree *tree = NEW(struct call_tree);

	*tree = (struct call_tree){ .sink = { call_tree_emit, call_tree_free }, .out = out };
	column_writer_init(&tree->columns, style);
	return &tree->sink;
}

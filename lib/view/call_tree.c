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
#include "base/text.h"
#include "view/text_value.h"

#define NO_DURATION UINT64_MAX

enum {
	DEEPEST_INDENT = 1024,
	LONGEST_QUEUE = 1 << 17, /* for a saved trace whose clock stands still */
	DURATION_WIDTH = 11
};
enum color {
	PLAIN,
	DIM,
	NAME,
	VALUE,
	ALARM
};

struct line {
	struct line *next;
	uint64_t time_ns;
	uint64_t duration_ns;
	uint64_t held_id; /* the call whose end would complete it, or 0 */
	uint64_t added_ns;
	pid_t pid;
	pid_t tid;
	struct buffer body;
};

struct text {
	struct sink sink;
	struct buffer *out;
	struct text_style style;
	uint64_t epoch_ns;
	uint64_t now_ns; /* an entry that a filter held back is older */
	struct line *first, *last, *spare;
	size_t queued;
	struct map held;  /* tid -> line */
	struct map names; /* function -> buffer, escaped once */
	time_t second;	  /* the last that was shown as a time of day */
	char second_text[16];
};

static void paint(const struct text *text, struct buffer *out, enum color color)
{
	static const char *const codes[] = { "\033[0m", "\033[2m", "\033[1m", "\033[36m",
					     "\033[31m" };

	if (text->style.has_color)
		buffer_text(out, codes[color]);
}

static void add_time(struct text *text, uint64_t time_ns)
{
	if (!text->style.has_time_of_day) {
		buffer_fixed(text->out, time_ns / MICROSECOND, 6, text->style.is_terminal ? 10 : 0);
		return;
	}

	uint64_t now_ns = text->epoch_ns + time_ns;
	time_t second = (time_t)(now_ns / SECOND);
	struct tm local;

	if (second != text->second && localtime_r(&second, &local))
		strftime(text->second_text, sizeof(text->second_text), "%T", &local);
	text->second = second;
	buffer_format(text->out, "%s.%06d", text->second_text,
		      (int)(now_ns % SECOND / MICROSECOND));
}

static void print(struct text *text, const struct line *line)
{
	struct buffer *out = text->out;

	paint(text, out, DIM);
	add_time(text, line->time_ns);
	buffer_char(out, ' ');
	buffer_fixed(out, line->pid, 0, 6);
	buffer_char(out, ' ');
	buffer_fixed(out, line->tid, 0, 6);
	buffer_char(out, ' ');
	paint(text, out, PLAIN);
	if (line->duration_ns == NO_DURATION)
		buffer_text(out, "          -");
	else if (text->style.is_terminal)
		text_add_duration(out, line->duration_ns, DURATION_WIDTH);
	else
		buffer_fixed(out, line->duration_ns, 3, DURATION_WIDTH);
	buffer_text(out, "  ");
	buffer_add(out, line->body.bytes, line->body.length);
	buffer_char(out, '\n');
}

/* The call has something inside, or is taking its time. */
static void open_brace(struct line *line)
{
	buffer_text(&line->body, " {");
	line->held_id = 0;
}

static void print_ready(struct text *text)
{
	for (struct line *line; (line = text->first);) {
		if (line->held_id && text->now_ns - line->added_ns < TEXT_LONGEST_HOLD_NS &&
		    text->queued < LONGEST_QUEUE)
			return;
		if (line->held_id)
			open_brace(map_take(&text->held, line->tid));
		print(text, line);
		text->first = line->next;
		text->queued--;
		line->next = text->spare;
		text->spare = line;
	}
}

static struct line *add_line(struct text *text, uint64_t time_ns, const struct call *call)
{
	struct line *line = text->spare ?: NEW(struct line);

	text->spare = line->next;
	*line = (struct line){
		.time_ns = time_ns,
		.duration_ns = NO_DURATION,
		.added_ns = text->now_ns,
		.body = line->body,
	};
	text->queued++;
	line->body.length = 0;
	if (call) {
		line->pid = call->pid;
		line->tid = call->tid;
		buffer_repeat(&line->body, ' ', (size_t)2 * MIN(call->depth, DEEPEST_INDENT));
	}
	*(text->first ? &text->last->next : &text->first) = line;
	return text->last = line;
}

static void add_name(struct text *text, struct buffer *out, const struct function *function)
{
	struct buffer *name = map_get(&text->names, (uintptr_t)function);

	if (!name) {
		name = NEW(struct buffer);
		paint(text, name, NAME);
		escape_text(name, function->name, ESCAPE_PLAIN);
		paint(text, name, PLAIN);
		map_put(&text->names, (uintptr_t)function, name);
	}
	buffer_add(out, name->bytes, name->length);
}

static void add_stack(struct text *text, const struct call *call, const struct backtrace *stack)
{
	for (size_t i = 0; i < stack->count + stack->is_cut; i++) {
		struct buffer *body = &add_line(text, call->start_ns, call)->body;

		paint(text, body, DIM);
		buffer_text(body, "    #");
		buffer_unsigned(body, i);
		buffer_char(body, ' ');
		if (i < stack->count)
			text_add_frame(body, stack->frames[i]);
		else
			buffer_text(body, "<cut>");
		paint(text, body, PLAIN);
	}
}

/* Returns the line of the call itself. Those of its stack follow it. */
static struct line *add_call(struct text *text, const struct event *event)
{
	const struct call *call = event->call;
	struct line *line = add_line(text, call->start_ns, call);

	add_name(text, &line->body, call->function);
	buffer_char(&line->body, '(');
	if (event->detail)
		escape_text(&line->body, event->detail, ESCAPE_PLAIN);
	else
		text_add_values(&line->body, call->args);
	if (call->is_variadic)
		buffer_text(&line->body, call->args.count ? ", ..." : "...");
	buffer_char(&line->body, ')');
	if (event->stack)
		add_stack(text, call, event->stack);
	return line;
}

static void on_enter_or_point(struct text *text, const struct event *event)
{
	struct line *outer = map_take(&text->held, event->call->tid);
	struct line *line = add_call(text, event);

	if (outer)
		open_brace(outer);
	if (event->type == EVENT_POINT) {
		buffer_text(&line->body, " <");
		buffer_text(&line->body, point_kind_name(event->kind));
		buffer_char(&line->body, '>');
	} else if (!event->is_alone) {
		line->held_id = event->call->id;
		map_put(&text->held, line->tid, line);
	}
}

static void on_exit_event(struct text *text, const struct event *event)
{
	const struct call *call = event->call;
	struct line *line = map_take(&text->held, call->tid);

	if (line && line->held_id != call->id)
		open_brace(TAKE(line));
	if (event->is_alone) {
		line = add_call(text, event);
	} else if (!line) {
		line = add_line(text, event->time_ns, call);
		buffer_text(&line->body, "} ");
		add_name(text, &line->body, call->function);
	}
	line->held_id = 0;
	if (event_has_duration(event))
		line->duration_ns = event->time_ns - call->start_ns;
	if (event->end != END_RETURN) {
		paint(text, &line->body, ALARM);
		buffer_format(&line->body, " <%s>", call_end_name(event->end));
		paint(text, &line->body, PLAIN);
	} else if (event->ret) {
		buffer_text(&line->body, " = ");
		paint(text, &line->body, VALUE);
		text_add_value(&line->body, event->ret);
		paint(text, &line->body, PLAIN);
	}
}

static void on_lost(struct text *text, const struct event *event)
{
	struct buffer *body = &add_line(text, event->time_ns, NULL)->body;

	map_each(slot, &text->held)
		open_brace(slot->value);
	map_free(&text->held);
	paint(text, body, ALARM);
	if (event->lost == LOST_UNKNOWN)
		buffer_text(body, "<lost events>");
	else
		buffer_format(body, "<lost %ju event%s>", (uintmax_t)event->lost,
			      plural(event->lost));
	paint(text, body, PLAIN);
}

static void on_start(struct text *text, const struct event *event)
{
	text->epoch_ns = event->epoch_ns;
	if (!text->style.is_terminal)
		return;
	paint(text, text->out, DIM);
	buffer_format(text->out, "%*s    PID    TID    DURATION  CALL",
		      text->style.has_time_of_day ? 15 : 10, "TIME");
	paint(text, text->out, PLAIN);
	buffer_char(text->out, '\n');
}

static void text_emit(struct sink *sink, const struct event *event)
{
	struct text *text = (struct text *)sink;

	/* First, so that how lines join depends on the events' times and not on when ticks come. */
	text->now_ns = event->type == EVENT_END ? UINT64_MAX : MAX(text->now_ns, event->time_ns);
	print_ready(text);
	if (event->type == EVENT_START)
		on_start(text, event);
	else if (event->type == EVENT_ENTER || event->type == EVENT_POINT)
		on_enter_or_point(text, event);
	else if (event->type == EVENT_EXIT)
		on_exit_event(text, event);
	else if (event->type == EVENT_LOST)
		on_lost(text, event);
}

static void free_lines(struct line *line)
{
	for (struct line *next; line; line = next) {
		next = line->next;
		buffer_free(&line->body);
		free(line);
	}
}

static void text_free(struct sink *sink)
{
	struct text *text = (struct text *)sink;

	free_lines(text->first);
	free_lines(text->spare);
	map_each(slot, &text->names) {
		buffer_free(slot->value);
		free(slot->value);
	}
	map_free(&text->names);
	map_free(&text->held);
	free(text);
}

struct sink *call_tree_new(struct buffer *out, struct text_style style)
{
	struct text *text = NEW(struct text);

	*text = (struct text){ .sink = { text_emit, text_free }, .out = out, .style = style };
	return &text->sink;
}

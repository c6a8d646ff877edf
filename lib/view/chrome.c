// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Values are written as the text format shows them, since the viewers read numbers as doubles and
 * have no way to say that one is cut or unavailable.
 */
#include "view/chrome.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vector.h"
#include "trace/copy.h"
#include "view/text_value.h"
#include "json/write.h"

/* Goroutines and fibers interleave on a thread, so each has a track, numbered above any tid. */
enum {
	FIRST_TASK_TRACK = 1 << 22,
	TASK_TRACKS = 2000000011
};

#define MAX_EXACT_DOUBLE ((int64_t)1 << 53)
#define PERFETTO_MAX_DEPTH 512

struct named_thread {
	pid_t pid, tid;
	struct comm comm;
};

struct chrome {
	struct sink sink;
	struct buffer *out;
	const struct tally *tally;
	struct buffer text;
	struct buffer key;
	struct buffer other_key;
	const char *event_separator;
	const char *argument_separator;
	uint64_t untimed;
	struct event late_entry; /* the last one, kept for its stack */
	struct arena copies;
	VECTOR(struct named_thread) threads;
	struct map thread_numbers; /* pid and tid -> place among those, from 1 */
};

static void begin_event(struct chrome *chrome, char phase, const char *name, uint64_t time_ns,
			const struct call *call)
{
	struct buffer *out = chrome->out;

	buffer_text(out, chrome->event_separator);
	chrome->event_separator = ",";
	buffer_text(out, "{\"ph\":\"");
	buffer_char(out, phase);
	buffer_text(out, "\",\"name\":");
	json_add_string(out, name);
	buffer_text(out, ",\"ts\":");
	buffer_fixed(out, time_ns, 3, 0);
	buffer_text(out, ",\"pid\":");
	buffer_unsigned(out, call->pid);
	buffer_text(out, ",\"tid\":");
	buffer_unsigned(out, call->task ? FIRST_TASK_TRACK + call->task % TASK_TRACKS
					: (uint64_t)call->tid);
	/*
	 * Perfetto drops a beginning that is too deep, and would take its end for that of a caller
	 * of the same name. An end that has a category closes only a slice of that category.
	 */
	if (call->depth >= PERFETTO_MAX_DEPTH && (phase == 'B' || phase == 'E'))
		buffer_format(out, ",\"cat\":\"depth %u\"", call->depth);
	chrome->argument_separator = ",\"args\":{";
}

static void end_event(struct chrome *chrome)
{
	buffer_text(chrome->out, chrome->argument_separator[1] ? "}\n" : "}}\n");
}

static struct buffer *add_key(struct chrome *chrome, const char *name)
{
	buffer_text(chrome->out, chrome->argument_separator);
	chrome->argument_separator = ",";
	json_add_string(chrome->out, name);
	buffer_char(chrome->out, ':');
	return chrome->out;
}

/* Moves chrome->text to the output, as a string. */
static void add_text(struct chrome *chrome)
{
	json_add_string(chrome->out, buffer_string(&chrome->text));
	chrome->text.length = 0;
}

static bool is_plain(const struct value *value)
{
	switch (value->kind) {
	case VALUE_REGISTER:
		return (int64_t)value->integer == (int32_t)value->integer;
	case VALUE_SIGNED:
		return value->integer >= -MAX_EXACT_DOUBLE && value->integer <= MAX_EXACT_DOUBLE;
	case VALUE_UNSIGNED:
		return (unsigned __int128)value->integer <= MAX_EXACT_DOUBLE;
	case VALUE_STRING: /* Perfetto ends one at a NUL */
		return !value->is_cut &&
		       !(value->text.length && memchr(value->text.bytes, 0, value->text.length));
	default:
		return value->kind == VALUE_BOOL || value->kind == VALUE_FLOAT;
	}
}

static void add_value(struct chrome *chrome, const char *name, const struct value *value)
{
	add_key(chrome, name);
	if (is_plain(value)) {
		json_add_value(chrome->out, value);
		return;
	}
	text_add_value(&chrome->text, value);
	add_text(chrome);
}

/* Whether there is a p beside a p.x. */
static bool has_whole_and_member(struct values args)
{
	for (size_t i = 0; i < args.count; i++) {
		const char *member = args.items[i].name;

		for (size_t j = 0; strchr(member, '.') && j < args.count; j++) {
			const char *whole = args.items[j].name;

			if (text_starts(member, whole) && member[strlen(whole)] == '.')
				return true;
		}
	}
	return false;
}

/*
 * From version 54, Perfetto takes a key for a path through objects and arrays. It fails on a
 * bracket that holds no index, and on a path that leads through the value of another key.
 */
static const char *spell_key(struct buffer *key, const char *name, const char *dot)
{
	key->length = 0;
	for (const char *at = name; *at; at++) {
		if (*at == '.')
			buffer_text(key, dot);
		else if (*at == '[' || *at == ']')
			buffer_char(key, *at == '[' ? '(' : ')');
		else
			buffer_char(key, *at);
	}
	return buffer_string(key);
}

/* p.x may come to be spelt as p->x is, and the keys of an object must differ. */
static void add_arguments(struct chrome *chrome, const char *prefix, struct values args)
{
	bool uses_arrows = has_whole_and_member(args);
	const char *dot = uses_arrows ? "->" : ".";

	for (size_t i = 0; i < args.count; i++) {
		const char *key = spell_key(&chrome->key, args.items[i].name, dot);
		size_t uses = 1;

		for (size_t j = 0; uses_arrows && j < i; j++)
			uses += text_equal(key,
					   spell_key(&chrome->other_key, args.items[j].name, dot));
		if (uses > 1)
			buffer_format(&chrome->key, "#%zu", uses);
		chrome->other_key.length = 0;
		buffer_text(&chrome->other_key, prefix);
		buffer_text(&chrome->other_key, buffer_string(&chrome->key));
		add_value(chrome, buffer_string(&chrome->other_key), &args.items[i]);
	}
}

/* Our own keys are in parentheses, so that no parameter's name can be the same. */
static void add_beginning(struct chrome *chrome, const struct event *event)
{
	const struct backtrace *stack = event->stack;

	add_arguments(chrome, "", event->call->args);
	if (event->detail)
		json_add_string(add_key(chrome, "(detail)"), event->detail);
	if (!stack)
		return;
	buffer_char(add_key(chrome, "(stack)"), '[');
	for (size_t i = 0; i < stack->count; i++) {
		buffer_text(chrome->out, i ? "," : "");
		text_add_frame(&chrome->text, stack->frames[i]);
		add_text(chrome);
	}
	if (stack->is_cut)
		buffer_text(chrome->out, stack->count ? ",\"<cut>\"" : "\"<cut>\"");
	buffer_char(chrome->out, ']');
}

static void add_name(struct chrome *chrome, const char *kind, const struct call *call,
		     const char *name)
{
	begin_event(chrome, 'M', kind, 0, call);
	json_add_string(add_key(chrome, "name"), name);
	end_event(chrome);
}

static void name_track(struct chrome *chrome, const struct call *call)
{
	if (call->task && !call->depth) {
		AUTO(free) char *name = string_format("task %ju", (uintmax_t)call->task);

		add_name(chrome, "thread_name", call, name);
	}
	if (call->task || !*call->comm.text)
		return;

	uint64_t key = (uint64_t)call->pid << 32 | (uint32_t)call->tid;
	size_t number = (uintptr_t)map_get(&chrome->thread_numbers, key);

	if (!number) {
		vector_push(&chrome->threads, { .pid = call->pid, .tid = call->tid });
		map_put(&chrome->thread_numbers, key, (void *)(number = chrome->threads.count));
	}
	chrome->threads.items[number - 1].comm = call->comm;
}

/* A track has one name, so these wait until no thread can change its own. */
static void name_threads(struct chrome *chrome)
{
	vector_each(thread, &chrome->threads) {
		struct call call = { .pid = thread->pid, .tid = thread->tid };

		add_name(chrome, "thread_name", &call, thread->comm.text);
		if (thread->tid == thread->pid)
			add_name(chrome, "process_name", &call, thread->comm.text);
	}
}

static void on_enter_or_point(struct chrome *chrome, const struct event *event)
{
	bool is_point = event->type == EVENT_POINT, is_instant = is_point || event->is_alone;

	/* Beginnings must be in order of time, so this call is written whole at its exit. */
	if (!is_instant && event->call->is_late) {
		arena_reset(&chrome->copies);
		chrome->late_entry = event_copy(&chrome->copies, event);
		return;
	}
	name_track(chrome, event->call);
	begin_event(chrome, is_instant ? 'i' : 'B', event->call->function->name, event->time_ns,
		    event->call);
	if (is_instant)
		buffer_format(chrome->out, ",\"s\":\"t\",\"cat\":\"%s\"",
			      is_point ? point_kind_name(event->kind) : "enter");
	add_beginning(chrome, event);
	end_event(chrome);
}

static void on_exit_event(struct chrome *chrome, const struct event *event)
{
	const struct call *call = event->call;

	if (event->is_alone || call->is_late) {
		const struct event *entry = &chrome->late_entry;

		name_track(chrome, call);
		begin_event(chrome, 'X', call->function->name, call->start_ns, call);
		buffer_text(chrome->out, ",\"dur\":");
		buffer_fixed(chrome->out, event->time_ns - call->start_ns, 3, 0);
		add_beginning(chrome, entry->call && entry->call->id == call->id ? entry : event);
	} else {
		begin_event(chrome, 'E', call->function->name, event->time_ns, call);
	}
	if (event->ret)
		add_value(chrome, "(ret)", event->ret);
	if (event->exception)
		add_value(chrome, "(exception)", event->exception);
	if (event->has_cpu)
		buffer_fixed(add_key(chrome, "(cpu us)"), event->cpu_ns, 3, 0);
	add_arguments(chrome, "(after) ", event->after);
	if (event->end != END_RETURN)
		json_add_string(add_key(chrome, "(end)"), call_end_name(event->end));
	chrome->untimed += !event_has_duration(event);
	end_event(chrome);
}

static void on_lost(struct chrome *chrome, const struct event *event)
{
	begin_event(chrome, 'i', "lost events", event->time_ns, &(struct call){ 0 });
	buffer_text(chrome->out, ",\"s\":\"g\"");
	if (event->lost != LOST_UNKNOWN)
		buffer_unsigned(add_key(chrome, "count"), event->lost);
	end_event(chrome);
}

static void chrome_emit(struct sink *sink, const struct event *event)
{
	struct chrome *chrome = (struct chrome *)sink;

	switch (event->type) {
	case EVENT_START:
		return buffer_text(chrome->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	case EVENT_ENTER:
	case EVENT_POINT:
		return on_enter_or_point(chrome, event);
	case EVENT_EXIT:
		return on_exit_event(chrome, event);
	case EVENT_LOST:
		return on_lost(chrome, event);
	case EVENT_END:
		tally_warn_untimed(chrome->tally, chrome->untimed,
				   "drawn up to where the trace lost sight of them");
		name_threads(chrome);
		return buffer_text(chrome->out, "]}\n");
	case EVENT_KILLED:
	case EVENT_GIVEN_UP:
	case EVENT_THREAD_END:
	case EVENT_EXEC:
	case EVENT_REPORT:
	case EVENT_TICK:
		return;
	}
}

static void chrome_free(struct sink *sink)
{
	buffer_free(&((struct chrome *)sink)->text);
	buffer_free(&((struct chrome *)sink)->key);
	buffer_free(&((struct chrome *)sink)->other_key);
	arena_free(&((struct chrome *)sink)->copies);
	vector_free(&((struct chrome *)sink)->threads);
	map_free(&((struct chrome *)sink)->thread_numbers);
	free(sink);
}

struct sink *chrome_new(struct buffer *out, const struct tally *tally)
{
	struct chrome *chrome = NEW(struct chrome);

	*chrome = (struct chrome){
		.sink = { chrome_emit, chrome_free },
		.out = out,
		.tally = tally,
		.event_separator = "",
	};
	return &chrome->sink;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/write.h"

#include <math.h>

#include "base/escape.h"
#include "base/map.h"
#include "base/memory.h"
#include "trace/scalar.h"
#include "json/notes.h"

struct json_writer {
	struct sink sink;
	struct buffer *out;
	struct map escaped; /* function or frame -> buffer with its fields */
	struct json_notes notes;
	struct comm comm; /* the last one */
	struct buffer comm_field;
};

/* For text in which a reader takes \xNN as a byte: a backslash before an x is written as one. */
static void add_exact(struct buffer *out, const char *bytes, size_t length)
{
	buffer_char(out, '"');
	for (const char *at; length && (at = memmem(bytes, length, "\\x", 2)); bytes = at + 1) {
		escape_bytes(out, bytes, at - bytes, ESCAPE_JSON);
		buffer_text(out, "\\\\x5c");
		length -= at + 1 - bytes;
	}
	escape_bytes(out, bytes, length, ESCAPE_JSON);
	buffer_char(out, '"');
}

static void add_text(struct buffer *out, const struct value *value)
{
	const char *bytes = value->text.bytes;
	size_t length = value->text.length;

	if (!length || !memchr(bytes, '\\', length) ||
	    (value->kind == VALUE_STRING && json_is_literal(bytes, length)))
		escape_json_string(out, bytes, length);
	else
		add_exact(out, bytes, length);
}

void json_add_string(struct buffer *out, const char *text)
{
	escape_json_string(out, text, strlen(text));
}

/* An object of the values by name, without those that are unavailable. */
static void add_members(struct buffer *out, struct values values)
{
	bool is_first = true;

	buffer_char(out, '{');
	for (size_t i = 0; i < values.count; i++) {
		if (values.items[i].kind == VALUE_UNAVAILABLE)
			continue;
		if (!is_first)
			buffer_char(out, ',');
		is_first = false;
		json_add_string(out, values.items[i].name);
		buffer_char(out, ':');
		json_add_value(out, &values.items[i]);
	}
	buffer_char(out, '}');
}

static void add_elements(struct buffer *out, struct values values)
{
	buffer_char(out, '[');
	for (size_t i = 0; i < values.count; i++) {
		if (i)
			buffer_char(out, ',');
		json_add_value(out, &values.items[i]);
	}
	buffer_char(out, ']');
}

static void add_pointer(struct buffer *out, uint64_t address)
{
	if (!address) {
		buffer_text(out, "null");
		return;
	}
	buffer_char(out, '"');
	buffer_hex(out, address);
	buffer_char(out, '"');
}

static void add_real(struct buffer *out, double real)
{
	const char *quote = isfinite(real) ? "" : "\"";

	buffer_text(out, quote);
	scalar_add_real(out, real);
	buffer_text(out, quote);
}

void json_add_value(struct buffer *out, const struct value *value)
{
	switch (value->kind) {
	case VALUE_UNAVAILABLE:
	case VALUE_NIL:
		return buffer_text(out, "null");
	case VALUE_REGISTER:
	case VALUE_SIGNED:
	case VALUE_UNSIGNED:
	case VALUE_CHAR:
		return scalar_add_integer(out, value);
	case VALUE_BOOL:
		return buffer_text(out, value->integer ? "true" : "false");
	case VALUE_POINTER:
		return add_pointer(out, value->integer);
	case VALUE_FLOAT:
		return add_real(out, value->real);
	case VALUE_NAME:
	case VALUE_STRING:
		return add_text(out, value);
	case VALUE_STRUCT:
	case VALUE_VARIANT:
		return add_members(out, value->parts);
	case VALUE_ARRAY:
		return add_elements(out, value->parts);
	}
}

static inline void add_number(struct buffer *out, const char *key, uint64_t number)
{
	buffer_text(out, key);
	buffer_unsigned(out, number);
}

static void add_optional(struct buffer *out, const char *key, const char *text)
{
	buffer_text(out, key);
	if (text)
		add_exact(out, text, strlen(text));
	else
		buffer_text(out, "null");
}

void json_add_function(struct buffer *out, const struct function *function)
{
	add_optional(out, ",\"func\":", function->name);
	add_optional(out, ",\"object\":", function->object);
	add_number(out, ",\"offset\":", function->file_offset);
	if (function->build_id && name_is_missing(function->name))
		add_optional(out, ",\"build_id\":", function->build_id);
}

static void add_frame(struct buffer *out, const struct stack_frame *frame)
{
	add_optional(out, "{\"func\":", frame->function);
	add_optional(out, ",\"object\":", frame->object);
	add_optional(out, ",\"build_id\":", frame->build_id);
	add_number(out, ",\"offset\":", frame->file_offset);
	add_optional(out, ",\"file\":", frame->file);
	if (frame->line)
		add_number(out, ",\"line\":", frame->line);
	else
		buffer_text(out, ",\"line\":null");
	buffer_text(out, frame->is_inlined ? ",\"inlined\":true}" : "}");
}

/* Empty the first time. */
static struct buffer *escaped_form(struct json_writer *writer, const void *lasting)
{
	struct buffer *fields = map_get(&writer->escaped, (uintptr_t)lasting);

	if (!fields) {
		fields = NEW(struct buffer);
		map_put(&writer->escaped, (uintptr_t)lasting, fields);
	}
	return fields;
}

static void add_function(struct json_writer *writer, const struct function *function)
{
	struct buffer *fields = escaped_form(writer, function);

	if (!fields->length)
		json_add_function(fields, function);
	buffer_add(writer->out, fields->bytes, fields->length);
}

void json_add_stack(struct buffer *out, const struct backtrace *stack)
{
	buffer_text(out, ",\"stack\":[");
	for (size_t i = 0; i < stack->count; i++) {
		buffer_text(out, i ? "," : "");
		add_frame(out, stack->frames[i]);
	}
	buffer_text(out, stack->is_cut ? "],\"stack_cut\":true" : "]");
}

/* The same, for the many stacks of a stream. */
static void add_stack(struct json_writer *writer, const struct backtrace *stack)
{
	buffer_text(writer->out, ",\"stack\":[");
	for (size_t i = 0; i < stack->count; i++) {
		struct buffer *fields = escaped_form(writer, stack->frames[i]);

		if (!fields->length)
			add_frame(fields, stack->frames[i]);
		if (i)
			buffer_char(writer->out, ',');
		buffer_add(writer->out, fields->bytes, fields->length);
	}
	buffer_text(writer->out, stack->is_cut ? "],\"stack_cut\":true" : "]");
}

static void add_comm(struct json_writer *writer, const struct comm *comm)
{
	if (memcmp(comm, &writer->comm, sizeof(*comm)) != 0) {
		writer->comm = *comm;
		writer->comm_field.length = 0;
		if (*comm->text)
			add_optional(&writer->comm_field, ",\"comm\":", comm->text);
	}
	buffer_add(writer->out, writer->comm_field.bytes, writer->comm_field.length);
}

static void add_call(struct json_writer *writer, const struct event *event)
{
	const struct call *call = event->call;
	struct buffer *out = writer->out;

	add_number(out, ",\"id\":", call->id);
	if (call->parent)
		add_number(out, ",\"parent\":", call->parent);
	if (call->holder)
		add_number(out, ",\"holder\":", call->holder);
	if (call->is_late)
		buffer_text(out, ",\"late\":true");
	if (call->is_doubtful)
		buffer_text(out, ",\"doubtful\":true");
	add_number(out, ",\"ts\":", call->start_ns);
	add_number(out, ",\"pid\":", call->pid);
	add_number(out, ",\"tid\":", call->tid);
	add_comm(writer, &call->comm);
	if (call->task)
		add_number(out, ",\"task\":", call->task);
	add_number(out, ",\"depth\":", call->depth);
	add_function(writer, call->function);
	buffer_text(out, ",\"args\":");
	add_members(out, call->args);
	if (call->added_args)
		add_number(out, ",\"added\":", call->added_args);
	if (call->is_variadic)
		buffer_text(out, ",\"variadic\":true");
	for (size_t i = 0; i < call->args.count; i++)
		json_notes_add(&writer->notes, call->args.items[i].name, i, &call->args.items[i]);
	if (event->detail)
		add_optional(out, ",\"detail\":", event->detail);
	if (event->stack)
		add_stack(writer, event->stack);
}

static void add_ending(struct json_writer *writer, const struct event *event)
{
	struct buffer *out = writer->out;

	if (event_has_duration(event)) {
		add_number(out, ",\"dur\":", event->time_ns - event->call->start_ns);
	} else {
		const char *reason = event->end == END_TAIL ? "the tail call was not followed"
							    : "the return was not seen";

		add_number(out, ",\"until\":", event->time_ns);
		json_notes_add_missing(&writer->notes, "dur", reason);
	}
	if (event->has_cpu)
		add_number(out, ",\"cpu\":", event->cpu_ns);
	if (event->ret && event->ret->kind != VALUE_UNAVAILABLE) {
		buffer_text(out, ",\"ret\":");
		json_add_value(out, event->ret);
	}
	if (event->ret)
		json_notes_add(&writer->notes, "ret", JSON_NO_POSITION, event->ret);
	if (event->after.count) {
		buffer_text(out, ",\"after\":");
		add_members(out, event->after);
		json_notes_add(&writer->notes, "after", JSON_NO_POSITION,
			       &(struct value){ .kind = VALUE_STRUCT, .parts = event->after });
	}
	if (event->exception) {
		buffer_text(out, ",\"exception\":");
		json_add_value(out, event->exception);
		json_notes_add(&writer->notes, "(exception)", JSON_NO_POSITION, event->exception);
	}
	buffer_text(out, ",\"end\":\"");
	buffer_text(out, call_end_name(event->end));
	buffer_char(out, '"');
}

static void json_emit(struct sink *sink, const struct event *event)
{
	struct json_writer *writer = (struct json_writer *)sink;
	struct buffer *out = writer->out;

	switch (event->type) {
	case EVENT_START:
		add_number(out, "{\"type\":\"start\",\"version\":", TRACE_VERSION);
		add_number(out, ",\"epoch_sec\":", event->epoch_ns / 1000000000);
		add_number(out, ",\"epoch_nsec\":", event->epoch_ns % 1000000000);
		break;
	case EVENT_ENTER:
		buffer_text(out, "{\"type\":\"enter\"");
		add_call(writer, event);
		if (event->is_alone)
			buffer_text(out, ",\"alone\":true");
		break;
	case EVENT_EXIT:
		buffer_text(out, "{\"type\":\"exit\"");
		add_call(writer, event);
		add_ending(writer, event);
		break;
	case EVENT_LOST:
		add_number(out, "{\"type\":\"lost\",\"ts\":", event->time_ns);
		if (event->lost == LOST_UNKNOWN)
			buffer_text(out, ",\"count\":null");
		else
			add_number(out, ",\"count\":", event->lost);
		break;
	case EVENT_KILLED:
		add_number(out, "{\"type\":\"process\",\"ts\":", event->time_ns);
		add_number(out, ",\"pid\":", event->pid);
		add_optional(out, ",\"signal\":", event->signal);
		break;
	case EVENT_GIVEN_UP:
		add_number(out, "{\"type\":\"partial\",\"ts\":", event->time_ns);
		add_function(writer, event->function);
		break;
	case EVENT_END:
		add_number(out, "{\"type\":\"end\",\"ts\":", event->time_ns);
		add_number(out, ",\"calls\":", event->calls);
		add_number(out, ",\"lost\":", event->lost);
		break;
	case EVENT_POINT:
		add_optional(out, "{\"type\":\"point\",\"kind\":", point_kind_name(event->kind));
		add_call(writer, event);
		break;
	case EVENT_THREAD_END:
	case EVENT_EXEC:
	case EVENT_REPORT:
	case EVENT_TICK:
		return;
	}
	json_notes_write(&writer->notes, out);
	buffer_text(out, "}\n");
}

static void json_free(struct sink *sink)
{
	struct json_writer *writer = (struct json_writer *)sink;

	map_each(slot, &writer->escaped) {
		buffer_free(slot->value);
		free(slot->value);
	}
	map_free(&writer->escaped);
	buffer_free(&writer->comm_field);
	json_notes_free(&writer->notes);
	free(writer);
}

struct sink *json_writer_new(struct buffer *out)
{
	struct json_writer *writer = NEW(struct json_writer);

	*writer = (struct json_writer){ .sink = { json_emit, json_free }, .out = out };
	return &writer->sink;
}

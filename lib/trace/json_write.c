// SPDX-License-Identifier: GPL-2.0-or-later
#include "trace/json_write.h"

#include <math.h>

#include "base/escape.h"
#include "base/map.h"
#include "base/memory.h"
#include "trace/scalar.h"

struct json_writer {
	struct sink sink;
	struct buffer *out;
	struct map functions; /* function -> buffer with its three fields, escaped once */
	struct buffer path;
	struct buffer unavailable;
	bool is_cut;
};

static void add_bytes(struct buffer *out, const char *bytes, size_t length)
{
	buffer_char(out, '"');
	escape_bytes(out, bytes, length, ESCAPE_JSON);
	buffer_char(out, '"');
}

void json_add_string(struct buffer *out, const char *text)
{
	add_bytes(out, text, strlen(text));
}

void json_add_members(struct buffer *out, struct values values)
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
		return add_bytes(out, value->text.bytes, value->text.length);
	case VALUE_STRUCT:
		return json_add_members(out, value->parts);
	case VALUE_ARRAY:
		return add_elements(out, value->parts);
	}
}

static inline void add_number(struct buffer *out, const char *key, uint64_t number)
{
	buffer_text(out, key);
	buffer_unsigned(out, number);
}

static void note_unavailable(struct json_writer *writer, const char *name, const char *reason,
			     size_t reason_length)
{
	buffer_char(&writer->unavailable, writer->unavailable.length ? ',' : '{');
	json_add_string(&writer->unavailable, name);
	buffer_char(&writer->unavailable, ':');
	add_bytes(&writer->unavailable, reason, reason_length);
}

static bool has_parts(const struct value *value)
{
	return value->kind == VALUE_STRUCT || value->kind == VALUE_ARRAY;
}

/* Finds what is cut or unavailable in the value that writer->path names. */
static void note_gaps(struct json_writer *writer, const struct value *value)
{
	size_t length = writer->path.length;

	writer->is_cut |= value->is_cut;
	if (value->kind == VALUE_UNAVAILABLE)
		note_unavailable(writer, buffer_string(&writer->path), value->text.bytes,
				 value->text.length);
	for (size_t i = 0; has_parts(value) && i < value->parts.count; i++) {
		if (value->kind == VALUE_STRUCT) {
			buffer_char(&writer->path, '.');
			buffer_text(&writer->path, value->parts.items[i].name);
		} else {
			add_number(&writer->path, "[", i);
			buffer_char(&writer->path, ']');
		}
		note_gaps(writer, &value->parts.items[i]);
		writer->path.length = length;
	}
}

static void note_named(struct json_writer *writer, const char *name, const struct value *value)
{
	if (!value->is_cut && value->kind != VALUE_UNAVAILABLE && !has_parts(value))
		return;
	writer->path.length = 0;
	buffer_text(&writer->path, name);
	note_gaps(writer, value);
}

static void add_function(struct json_writer *writer, const struct function *function)
{
	struct buffer *fields = map_get(&writer->functions, (uintptr_t)function);

	if (!fields) {
		fields = NEW(struct buffer);
		buffer_text(fields, ",\"func\":");
		json_add_string(fields, function->name);
		buffer_text(fields, ",\"object\":");
		json_add_string(fields, function->object);
		add_number(fields, ",\"offset\":", function->file_offset);
		map_put(&writer->functions, (uintptr_t)function, fields);
	}
	buffer_add(writer->out, fields->bytes, fields->length);
}

static void add_call(struct json_writer *writer, const struct call *call)
{
	struct buffer *out = writer->out;

	add_number(out, ",\"id\":", call->id);
	if (call->parent)
		add_number(out, ",\"parent\":", call->parent);
	add_number(out, ",\"ts\":", call->start_ns);
	add_number(out, ",\"pid\":", call->pid);
	add_number(out, ",\"tid\":", call->tid);
	if (call->task)
		add_number(out, ",\"task\":", call->task);
	add_number(out, ",\"depth\":", call->depth);
	add_function(writer, call->function);
	buffer_text(out, ",\"args\":");
	json_add_members(out, call->args);
	for (size_t i = 0; i < call->args.count; i++)
		note_named(writer, call->args.items[i].name, &call->args.items[i]);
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
		note_unavailable(writer, "dur", reason, strlen(reason));
	}
	if (event->ret && event->ret->kind != VALUE_UNAVAILABLE) {
		buffer_text(out, ",\"ret\":");
		json_add_value(out, event->ret);
	}
	if (event->ret)
		note_named(writer, "ret", event->ret);
	buffer_text(out, ",\"end\":\"");
	buffer_text(out, call_end_name(event->end));
	buffer_char(out, '"');
}

static void end_record(struct json_writer *writer)
{
	if (writer->unavailable.length) {
		buffer_text(writer->out, ",\"unavailable\":");
		buffer_add(writer->out, writer->unavailable.bytes, writer->unavailable.length);
		buffer_char(writer->out, '}');
	}
	if (writer->is_cut)
		buffer_text(writer->out, ",\"cut\":true");
	buffer_text(writer->out, "}\n");
	writer->unavailable.length = 0;
	writer->is_cut = false;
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
		add_call(writer, event->call);
		break;
	case EVENT_EXIT:
		buffer_text(out, "{\"type\":\"exit\"");
		add_call(writer, event->call);
		add_ending(writer, event);
		break;
	case EVENT_LOST:
		add_number(out, "{\"type\":\"lost\",\"ts\":", event->time_ns);
		if (event->lost == LOST_UNKNOWN)
			buffer_text(out, ",\"count\":null");
		else
			add_number(out, ",\"count\":", event->lost);
		break;
	case EVENT_END:
		add_number(out, "{\"type\":\"end\",\"ts\":", event->time_ns);
		add_number(out, ",\"calls\":", event->calls);
		add_number(out, ",\"lost\":", event->lost);
		break;
	case EVENT_POINT:
		buffer_format(out, "{\"type\":\"point\",\"kind\":\"%s\"",
			      point_kind_name(event->kind));
		add_call(writer, event->call);
		break;
	case EVENT_TICK:
		return;
	}
	end_record(writer);
}

static void json_free(struct sink *sink)
{
	struct json_writer *writer = (struct json_writer *)sink;

	map_each(slot, &writer->functions) {
		buffer_free(slot->value);
		free(slot->value);
	}
	map_free(&writer->functions);
	buffer_free(&writer->path);
	buffer_free(&writer->unavailable);
	free(writer);
}

struct sink *json_writer_new(struct buffer *out)
{
	struct json_writer *writer = NEW(struct json_writer);

	*writer = (struct json_writer){ .sink = { json_emit, json_free }, .out = out };
	return &writer->sink;
}

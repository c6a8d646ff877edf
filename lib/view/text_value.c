// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/text_value.h"

#include "base/digits.h"
#include "base/escape.h"
#include "base/memory.h"
#include "base/text.h"
#include "trace/scalar.h"

enum {
	MAX_PLAIN_NAME = 32,
	PLAIN_ROOM = sizeof(", =-") + MAX_PLAIN_NAME + NUMBER_ROOM,
};

static inline char *put_signed(char *at, int64_t number)
{
	*at = '-';
	return digits_put(at + (number < 0), number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
}

/* Of a number whose type is not known, a large one is most likely an address. */
static inline bool is_hex(const struct value *value)
{
	int64_t bits = (int64_t)value->integer;

	return value->is_hex || (value->kind == VALUE_POINTER && value->integer) ||
	       (value->kind == VALUE_REGISTER && bits != (int32_t)bits);
}

/* Writes a value that is a number of one word, as most are. NULL for any other. */
static inline __attribute__((always_inline)) char *put_number(char *at, const struct value *value)
{
	int64_t bits = (int64_t)value->integer;

	if (is_hex(value))
		return digits_put_hex(at, bits);
	if (value->kind == VALUE_REGISTER ||
	    (value->integer == bits &&
	     (value->kind == VALUE_SIGNED || (value->kind == VALUE_UNSIGNED && bits >= 0))))
		return put_signed(at, bits);
	return NULL;
}

/* Writes a short name that needs no escapes, as most are, and "=". NULL for any other. */
static inline char *put_name(char *at, const char *name)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < MAX_PLAIN_NAME; i++) {
		char c = name[i];

		if (c < ' ' || c > '~') {
			at[i] = '=';
			return c ? NULL : at + i + 1;
		}
		at[i] = c;
	}
	return NULL;
}

static void add_list(struct buffer *out, struct values values, bool has_names)
{
	for (size_t i = 0; i < values.count; i++) {
		const struct value *value = &values.items[i];
		const char *name = has_names ? value->name : NULL;
		char *at = buffer_room(out, PLAIN_ROOM), *end;

		if (i)
			at = mempcpy(at, ", ", 2);
		if ((end = name ? put_name(at, name) : at) && (end = put_number(end, value))) {
			out->length = end - out->bytes;
			continue;
		}
		out->length = at - out->bytes;
		if (name) {
			escape_text(out, name, ESCAPE_PLAIN);
			buffer_char(out, '=');
		}
		text_add_value(out, value);
	}
}

void text_add_values(struct buffer *out, struct values values)
{
	add_list(out, values, true);
}

/* A negative one is a byte of a signed char. What no character could be is left as a number. */
static void add_char(struct buffer *out, const struct value *value)
{
	static const char special[] = "\0\n\r\t'\\", letters[] = "0nrt'\\";

	if (value->integer < INT8_MIN || value->integer > 0x10ffff) {
		scalar_add_integer(out, value);
		return;
	}

	int code = (int)value->integer;
	const char *known = code > '~' ? NULL : memchr(special, code, sizeof(special) - 1);

	buffer_char(out, '\'');
	if (known) {
		buffer_char(out, '\\');
		buffer_char(out, letters[known - special]);
	} else if (code >= ' ' && code <= '~') {
		buffer_char(out, (char)code);
	} else if (code < 0x80) {
		buffer_format(out, "\\x%02x", (unsigned)code & 0xff);
	} else {
		buffer_format(out, "\\u{%x}", (unsigned)code);
	}
	buffer_char(out, '\'');
}

static void add_enclosed(struct buffer *out, const struct value *value, const char ends[2])
{
	buffer_char(out, ends[0]);
	if (value_has_parts(value))
		add_list(out, value->parts, !value->is_tuple);
	else
		escape_bytes(out, value->text.bytes, value->text.length, ESCAPE_QUOTED);
	buffer_char(out, ends[1]);
	if (value->is_cut)
		buffer_text(out, "...");
	if (value->full_length)
		buffer_format(out, "(len=%u)", value->full_length);
}

static void add_variant(struct buffer *out, const struct value *value)
{
	escape_text(out, value->parts.items->name, ESCAPE_PLAIN);
	if (value->is_tuple || !value_has_parts(value->parts.items))
		add_enclosed(out,
			     &(struct value){
				     .kind = VALUE_ARRAY, .is_tuple = true, .parts = value->parts },
			     "()");
	else
		text_add_value(out, value->parts.items);
}

static __attribute__((noinline)) void add_other(struct buffer *out, const struct value *value)
{
	switch (value->kind) {
	case VALUE_UNAVAILABLE:
		return add_enclosed(out, value, "<>");
	case VALUE_REGISTER:
	case VALUE_SIGNED:
	case VALUE_UNSIGNED:
		return scalar_add_integer(out, value);
	case VALUE_BOOL:
		return buffer_text(out, value->integer ? "true" : "false");
	case VALUE_CHAR:
		return add_char(out, value);
	case VALUE_POINTER:
		return buffer_text(out, "NULL");
	case VALUE_FLOAT:
		return scalar_add_real(out, value->real);
	case VALUE_NAME:
	case VALUE_NIL:
		escape_bytes(out, value->text.bytes, value->text.length, ESCAPE_PLAIN);
		return buffer_text(out, value->is_cut ? "..." : "");
	case VALUE_STRING:
		return add_enclosed(out, value, "\"\"");
	case VALUE_STRUCT:
		return add_enclosed(out, value, value->is_tuple ? "()" : "{}");
	case VALUE_ARRAY:
		return add_enclosed(out, value, value->is_tuple ? "()" : "[]");
	case VALUE_VARIANT:
		return add_variant(out, value);
	}
}

void text_add_value(struct buffer *out, const struct value *value)
{
	char *end = put_number(buffer_room(out, PLAIN_ROOM), value);

	if (end)
		out->length = end - out->bytes;
	else
		add_other(out, value);
}

void text_add_after(struct buffer *out, struct values after)
{
	size_t named = 0;

	for (size_t i = 0; i < after.count; i++) {
		if (after.items[i].is_bare) {
			buffer_char(out, ' ');
			text_add_value(out, &after.items[i]);
		}
	}
	for (size_t i = 0; i < after.count; i++) {
		if (!after.items[i].is_bare) {
			buffer_text(out, named++ ? ", " : " after(");
			text_add_values(out, (struct values){ &after.items[i], 1 });
		}
	}
	if (named)
		buffer_char(out, ')');
}

void text_add_place(struct buffer *out, const char *object, uint64_t file_offset)
{
	if (object && *object) {
		escape_text(out, text_basename(object), ESCAPE_PLAIN);
		buffer_char(out, '+');
	}
	buffer_hex(out, file_offset);
}

void text_add_frame(struct buffer *out, const struct stack_frame *frame)
{
	escape_text(out, frame->function ?: "??", ESCAPE_PLAIN);
	if (frame->file) {
		buffer_text(out, " at ");
		escape_text(out, frame->file, ESCAPE_PLAIN);
		if (frame->line) {
			buffer_char(out, ':');
			buffer_unsigned(out, frame->line);
		}
	} else if (frame->object || frame->file_offset) {
		buffer_text(out, " in ");
		text_add_place(out, frame->object, frame->file_offset);
	}
	if (frame->is_inlined)
		buffer_text(out, " [inlined]");
}

void text_add_time_of_day(struct buffer *out, struct day_clock *clock, uint64_t time_ns)
{
	uint64_t now_ns = clock->epoch_ns + time_ns;
	time_t second = (time_t)(now_ns / SECOND);
	struct tm local;

	if ((second != clock->second || !*clock->second_text) && localtime_r(&second, &local))
		strftime(clock->second_text, sizeof(clock->second_text), "%T", &local);
	clock->second = second;
	buffer_text(out, clock->second_text);
	buffer_char(out, '.');

	char *end =
		digits_put_last(buffer_room(out, NUMBER_ROOM), now_ns % SECOND / MICROSECOND, 6);

	out->length = end - out->bytes;
}

void text_add_loss(struct buffer *out, uint64_t lost)
{
	if (lost == LOST_UNKNOWN)
		buffer_text(out, "<lost events>");
	else
		buffer_format(out, "<lost %ju event%s>", (uintmax_t)lost, plural(lost));
}

void text_add_duration(struct buffer *out, uint64_t duration_ns, int width)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	uint64_t scale = 1;
	size_t unit = 0;
	int decimals = 0;

	for (; unit + 1 < COUNT_OF(units) && duration_ns >= scale * 1000; unit++)
		scale *= 1000;
	for (; unit && duration_ns < scale * 100; decimals++)
		scale /= 10;
	buffer_fixed(out, duration_ns / scale, decimals, width - (int)strlen(units[unit]));
	buffer_text(out, units[unit]);
}

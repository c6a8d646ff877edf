// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/text_value.h"

#include "base/escape.h"
#include "base/memory.h"
#include "base/text.h"
#include "trace/scalar.h"

static inline void add_list(struct buffer *out, struct values values, bool has_names)
{
	for (size_t i = 0; i < values.count; i++) {
		if (i)
			buffer_text(out, ", ");
		if (has_names && values.items[i].name) {
			escape_text(out, values.items[i].name, ESCAPE_PLAIN);
			buffer_char(out, '=');
		}
		text_add_value(out, &values.items[i]);
	}
}

void text_add_values(struct buffer *out, struct values values)
{
	add_list(out, values, true);
}

/* Of a number whose type is not known, a large one is most likely an address. */
static void add_register(struct buffer *out, int64_t bits)
{
	if (bits >= INT32_MIN && bits <= INT32_MAX)
		buffer_signed(out, bits);
	else
		buffer_hex(out, bits);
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

void text_add_value(struct buffer *out, const struct value *value)
{
	if (value->is_hex)
		return buffer_hex(out, (uint64_t)value->integer);
	switch (value->kind) {
	case VALUE_UNAVAILABLE:
		return add_enclosed(out, value, "<>");
	case VALUE_REGISTER:
		return add_register(out, (int64_t)value->integer);
	case VALUE_SIGNED:
	case VALUE_UNSIGNED:
		return scalar_add_integer(out, value);
	case VALUE_BOOL:
		return buffer_text(out, value->integer ? "true" : "false");
	case VALUE_CHAR:
		return add_char(out, value);
	case VALUE_POINTER:
		return value->integer ? buffer_hex(out, value->integer) : buffer_text(out, "NULL");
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
	buffer_format(out, "%s.%06d", clock->second_text, (int)(now_ns % SECOND / MICROSECOND));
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

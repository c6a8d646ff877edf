// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <stdarg.h>

#include "base/digits.h"
#include "base/memory.h"

void buffer_grow(struct buffer *buffer, size_t room)
{
	buffer->capacity = buffer->capacity * 2 + room + 64;
	buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_room(buffer, 1) = '\0';
	return buffer->bytes;
}

void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_room(buffer, count), c, count);
	buffer->length += count;
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = string_format_list(format, args);
	va_end(args);
	buffer_text(buffer, text);
	free(text);
}

void buffer_unsigned(struct buffer *buffer, uint64_t number)
{
	char *end = digits_put(buffer_room(buffer, NUMBER_ROOM), number, 0);

	buffer->length = end - buffer->bytes;
}

void buffer_signed(struct buffer *buffer, int64_t number)
{
	if (number < 0)
		buffer_char(buffer, '-');
	buffer_unsigned(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void buffer_hex(struct buffer *buffer, uint64_t number)
{
	char *end = digits_put_hex(buffer_room(buffer, NUMBER_ROOM), number);

	buffer->length = end - buffer->bytes;
}

void buffer_fixed(struct buffer *buffer, uint64_t number, int decimals, int width)
{
	char *end = digits_put_fixed(buffer_room(buffer, NUMBER_ROOM), number, decimals, width);

	buffer->length = end - buffer->bytes;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <stdarg.h>

#include "base/memory.h"

enum {
	NUMBER_ROOM = 32
};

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
	char *text;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		abort();
	buffer_add(buffer, text, length);
	free(text);
}

/* Writes the digits so that they end at `end`, and returns where they begin. */
static char *digits_before(char *end, uint64_t number)
{
	do
		*--end = (char)('0' + number % 10);
	while (number /= 10);
	return end;
}

void buffer_unsigned(struct buffer *buffer, uint64_t number)
{
	buffer_fixed(buffer, number, 0, 0);
}

void buffer_signed(struct buffer *buffer, int64_t number)
{
	if (number < 0)
		buffer_char(buffer, '-');
	buffer_unsigned(buffer, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void buffer_hex(struct buffer *buffer, uint64_t number)
{
	int digits = (67 - __builtin_clzll(number | 1)) / 4;
	char *at = buffer_room(buffer, NUMBER_ROOM);

	at[0] = '0';
	at[1] = 'x';
	for (int i = digits + 1; i >= 2; i--, number >>= 4)
		at[i] = "0123456789abcdef"[number & 15];
	buffer->length += digits + 2;
}

void buffer_fixed(struct buffer *buffer, uint64_t number, int decimals, int width)
{
	char scratch[2 * NUMBER_ROOM];
	char *end = scratch + NUMBER_ROOM;
	char *at = end;

	memset(scratch, ' ', sizeof(scratch));
	for (int i = 0; i < decimals; i++, number /= 10)
		*--at = (char)('0' + number % 10);
	if (decimals)
		*--at = '.';
	at = digits_before(at, number);
	if (end - at < width)
		at = end - width;
	/* A copy of constant size is a few moves; the excess is overwritten later. */
	memcpy(buffer_room(buffer, NUMBER_ROOM), at, NUMBER_ROOM);
	buffer->length += end - at;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <endian.h>
#include <stdarg.h>
#include <sys/param.h>

#include "base/memory.h"

enum {
	GROUP = 100000000,
	GROUP_DIGITS = 8,
	MAX_WIDTH = 32,
	NUMBER_ROOM = MAX_WIDTH + GROUP_DIGITS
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

	va_start(args, format);
	char *text = string_format_list(format, args);
	va_end(args);
	buffer_text(buffer, text);
	free(text);
}

/*
 * The eight digits of a number below GROUP, the first in the lowest byte. Each step halves all the
 * lanes of the word at once, multiplying by a reciprocal that is exact for their range.
 */
static inline uint64_t digits_of(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return tens | (twos - tens * 10) << 8;
}

/* Not from the digits, or all that is written next would have to wait for them. */
static inline int count_digits(uint32_t number)
{
	if (number < 10000)
		return number < 100 ? 1 + (number >= 10) : 3 + (number >= 1000);
	return number < 1000000 ? 5 + (number >= 100000) : 7 + (number >= 10000000);
}

/* Writes the last `count` digits and returns their end. It may overwrite a word's worth. */
static inline char *put_digits(char *at, uint64_t digits, int count)
{
	uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * (GROUP_DIGITS - count));

	memcpy(at, &text, sizeof(text));
	return at + count;
}

/* Right-aligned in `width` columns, which are blank already. */
static inline char *put_number(char *at, uint64_t number, int width)
{
	uint32_t groups[2];
	int count = 0;

	for (; number >= GROUP; number /= GROUP)
		groups[count++] = number % GROUP;

	int length = count_digits(number);

	at += MAX(width - length - count * GROUP_DIGITS, 0);
	at = put_digits(at, length == 1 ? number << 56 : digits_of(number), length);
	while (count--)
		at = put_digits(at, digits_of(groups[count]), GROUP_DIGITS);
	return at;
}

void buffer_unsigned(struct buffer *buffer, uint64_t number)
{
	char *end = put_number(buffer_room(buffer, NUMBER_ROOM), number, 0);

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
	static const uint32_t scales[] = { 1, 10, 100, 1000, 10000, 100000, 1000000 };
	char *at = memset(buffer_room(buffer, NUMBER_ROOM), ' ', MAX_WIDTH);

	if (decimals) {
		at = put_number(at, number / scales[decimals], width - decimals - 1);
		*at = '.';
		at = put_digits(at + 1, digits_of(number % scales[decimals]), decimals);
	} else {
		at = put_number(at, number, width);
	}
	buffer->length = at - buffer->bytes;
}

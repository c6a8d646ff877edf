// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/buffer.h"

#include <stdarg.h>
#include <sys/param.h>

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

	va_start(args, format);
	char *text = string_format_list(format, args);
	va_end(args);
	buffer_text(buffer, text);
	free(text);
}

static int count_digits(uint64_t number)
{
	int digits = 1;

	for (; number >= 10000; number /= 10000)
		digits += 4;
	return digits + (number >= 10) + (number >= 100) + (number >= 1000);
}

/* Writes the last `count` digits so that they end at `end`, and returns the rest of the number. */
static inline uint64_t put_digits(char *end, uint64_t number, int count)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; count >= 2; count -= 2, number /= 100)
		memcpy(end -= 2, pairs + number % 100 * 2, 2);
	if (!count)
		return number;
	end[-1] = (char)('0' + number % 10);
	return number / 10;
}

void buffer_unsigned(struct buffer *buffer, uint64_t number)
{
	int digits = count_digits(number);

	put_digits(buffer_room(buffer, NUMBER_ROOM) + digits, number, digits);
	buffer->length += digits;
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
	int whole = MAX(count_digits(number) - decimals, 1);
	int length = MAX(whole + (decimals ? decimals + 1 : 0), width);
	char *end = (char *)memset(buffer_room(buffer, NUMBER_ROOM), ' ', NUMBER_ROOM) + length;

	if (decimals) {
		number = put_digits(end, number, decimals);
		end -= decimals + 1;
		*end = '.';
	}
	put_digits(end, number, whole);
	buffer->length += length;
}

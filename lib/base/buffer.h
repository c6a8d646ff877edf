// SPDX-License-Identifier: GPL-2.0-or-later
/* A growable byte buffer to format into. A zeroed one is empty. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"

struct buffer {
	char *bytes;
	size_t length;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t room);
void buffer_free(struct buffer *buffer);

#define buffer_free_by_scope buffer_free

/* Where `room` more bytes may be written. The caller adds to the length. */
static inline char *buffer_room(struct buffer *buffer, size_t room)
{
	if (buffer->capacity - buffer->length <= room)
		buffer_grow(buffer, room);
	return buffer->bytes + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), bytes, size);
	buffer->length += size;
}

static inline void buffer_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_char(struct buffer *buffer, char c)
{
	buffer_add(buffer, &c, 1);
}

/* The contents as a C string, valid until the next change. */
const char *buffer_string(struct buffer *buffer);

void buffer_repeat(struct buffer *buffer, char c, size_t count);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_unsigned(struct buffer *buffer, uint64_t number);
void buffer_signed(struct buffer *buffer, int64_t number);
void buffer_hex(struct buffer *buffer, uint64_t number);

/* number / 10^decimals (up to 6), right-aligned in at least `width` columns (up to 32). */
void buffer_fixed(struct buffer *buffer, uint64_t number, int decimals, int width);

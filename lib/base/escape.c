// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/escape.h"

#include "base/utf8.h"

/* C0 and C1 controls, line separators, and the marks that reorder text on the screen. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static void add_hex(struct buffer *out, const char *prefix, uint32_t number, int digits)
{
	buffer_text(out, prefix);
	while (digits--)
		buffer_char(out, "0123456789abcdef"[number >> (4 * digits) & 15]);
}

/* Adds one character, and returns how many bytes it took. */
static size_t add_special(struct buffer *out, const unsigned char *bytes, size_t size,
			  enum escape_style style)
{
	static const char special[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
	const char *known = bytes[0] ? strchr(special, bytes[0]) : NULL;
	uint32_t code;
	size_t length = utf8_decode(bytes, size, &code);

	if (length && !is_control(code) && (!known || style == ESCAPE_PLAIN)) {
		buffer_add(out, bytes, length);
		return length;
	}
	if (known) {
		buffer_char(out, '\\');
		buffer_char(out, letters[known - special]);
		return 1;
	}
	if (length && style == ESCAPE_JSON) {
		add_hex(out, "\\u", code, 4);
		return length;
	}
	add_hex(out, style == ESCAPE_JSON ? "\\\\x" : "\\x", bytes[0], 2);
	return 1;
}

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
}

void escape_bytes(struct buffer *out, const char *bytes, size_t size, enum escape_style style)
{
	const unsigned char *at = (const unsigned char *)bytes;

	while (size) {
		char *copy = buffer_room(out, size);
		size_t done = 0;

		/* Most runs are names, too short for memcpy to pay. */
		for (; done < size && is_plain(at[done]); done++)
			copy[done] = (char)at[done];
		out->length += done;
		if (done < size)
			done += add_special(out, at + done, size - done, style);
		at += done;
		size -= done;
	}
}

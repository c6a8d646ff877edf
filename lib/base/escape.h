// SPDX-License-Identifier: GPL-2.0-or-later
/* Bytes from the target, made safe to show: no line breaks, no control codes, valid UTF-8. */
#pragma once

#include "base/buffer.h"

enum escape_style {
	ESCAPE_PLAIN,  /* a name or a message */
	ESCAPE_QUOTED, /* the inside of a C string literal */
	ESCAPE_JSON,   /* the inside of a JSON string; a byte that is not UTF-8 reads \xNN */
};

void escape_bytes(struct buffer *out, const char *bytes, size_t size, enum escape_style style);

static inline void escape_json_string(struct buffer *out, const char *bytes, size_t size)
{
	buffer_char(out, '"');
	escape_bytes(out, bytes, size, ESCAPE_JSON);
	buffer_char(out, '"');
}

static inline void escape_text(struct buffer *out, const char *text, enum escape_style style)
{
	escape_bytes(out, text, strlen(text), style);
}

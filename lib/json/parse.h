// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A streaming JSON parser, which yields one object at a time. The objects may span lines, and may
 * be the elements of an array. A null is a VALUE_POINTER of 0.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "trace/value.h"

enum {
	JSON_MAX_RECORD_SIZE = 8 << 20,
	JSON_MAX_DEPTH = 128,
};

/* The members last until it returns. */
typedef bool json_record_fn(void *context, struct values members, struct error *err);

struct json_parser *json_parser_new(json_record_fn *on_record, void *context);
void json_parser_free(struct json_parser *parser);

/* An error names the line. After one, the parser takes no more. */
bool json_parser_feed(struct json_parser *parser, const char *bytes, size_t size,
		      struct error *err);

/* The line on which an unfinished object began, or 0 if there is none. */
uint64_t json_parser_open_line(const struct json_parser *parser);

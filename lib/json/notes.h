// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a record says about its values apart from the values: "unavailable", "cut", and the "hints"
 * from which a reader restores what plain JSON loses. Each names a value by its path, as in p.v[2].
 */
#pragma once

#include "base/buffer.h"
#include "trace/value.h"

/* Zeroed, they are empty. */
struct json_notes {
	struct buffer path;
	struct buffer unavailable;
	struct buffer hints;
	bool is_cut;
};

#define JSON_NO_POSITION SIZE_MAX

/* `position` is that of an argument among the others. */
void json_notes_add(struct json_notes *notes, const char *name, size_t position,
		    const struct value *value);
void json_notes_add_missing(struct json_notes *notes, const char *name, const char *reason);

/* Writes the fields, each after a comma, and empties the notes for the next record. */
void json_notes_write(struct json_notes *notes, struct buffer *out);
void json_notes_free(struct json_notes *notes);

/* Whether a string without a hint is read as a pointer. */
bool json_looks_like_pointer(const char *bytes, size_t length);

/* Whether a string value gets the hint "literal": it would be misread, and is all UTF-8. */
bool json_is_literal(const char *bytes, size_t length);

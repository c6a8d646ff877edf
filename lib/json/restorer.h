// SPDX-License-Identifier: GPL-2.0-or-later
/* The reverse of notes.h: from plain JSON and a record's notes back to typed values. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/vector.h"
#include "trace/value.h"

typedef VECTOR(struct value) note_vector;

/* Zeroed, it is ready. What it returns lasts until the next json_restore_begin. */
struct json_restorer {
	struct arena arena;
	struct buffer path;
	note_vector hints;	 /* sorted by path */
	note_vector unavailable; /* the same; a note that has found its place is marked as cut */
};

/* Takes the members of a record's "hints" and "unavailable". */
void json_restore_begin(struct json_restorer *restorer, struct values hints,
			struct values unavailable);

/* Of an exit, first. `ret` may be NULL, and so may the result. */
const struct value *json_restore_result(struct json_restorer *restorer, const struct value *ret);
const struct value *json_restore_exception(struct json_restorer *restorer,
					   const struct value *exception);
struct values json_restore_after(struct json_restorer *restorer, struct values after);
struct values json_restore_arguments(struct json_restorer *restorer, struct values args);

/* A name, with each \xNN a byte again. */
const char *json_restore_name(struct json_restorer *restorer, const char *text);

void json_restore_free(struct json_restorer *restorer);

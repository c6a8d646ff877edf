// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The fields of a saved record, or of a frame in one, checked as they are asked for. A field that
 * is null is missing. After the first fault, `err` has it and `has_failed` is set.
 */
#pragma once

#include "base/error.h"
#include "trace/value.h"

/* clang-format off */
enum field {
	FIELD_TYPE, FIELD_ID, FIELD_PARENT, FIELD_TS, FIELD_PID, FIELD_TID, FIELD_COMM, FIELD_TASK,
	FIELD_DEPTH, FIELD_FUNC, FIELD_OBJECT, FIELD_OFFSET, FIELD_ARGS, FIELD_DUR, FIELD_RET, FIELD_END,
	FIELD_HINTS, FIELD_UNAVAILABLE, FIELD_UNTIL, FIELD_BUILD_ID, FIELD_FILE, FIELD_LINE,
	FIELD_INLINED, FIELD_STACK, FIELD_STACK_CUT, FIELD_ALONE, FIELD_HOLDER, FIELD_LATE,
	FIELD_DOUBTFUL, FIELD_VARIADIC, FIELD_KIND, FIELD_DETAIL, FIELD_AFTER, FIELD_EXCEPTION,
	FIELD_COUNT, FIELD_LOST, FIELD_SIGNAL, FIELD_VERSION, FIELD_EPOCH_SEC, FIELD_EPOCH_NSEC,
	FIELD_CPU, FIELD_ADDED, FIELDS
};
/* clang-format on */

struct fields {
	const struct value *values[FIELDS];
	struct error *err;
	bool has_failed;
};

void fields_init(struct fields *fields, struct values members, struct error *err);

bool fields_has(const struct fields *fields, enum field field);
void fields_require(struct fields *fields, enum field field);

/* Each gives zero for a field that is missing or bad. */
uint64_t fields_number(struct fields *fields, enum field field, uint64_t max);
const char *fields_text(struct fields *fields, enum field field);
bool fields_flag(struct fields *fields, enum field field);
struct values fields_parts(struct fields *fields, enum field field, enum value_kind kind);

/* Fails, saying what the field should have been. */
void fields_reject(struct fields *fields, enum field field, const char *expected);

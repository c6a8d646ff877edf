// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/fields.h"

#include "base/text.h"

/* clang-format off */
static const char *const names[FIELDS] = {
	"type", "id", "parent", "ts", "pid", "tid", "comm", "task",
	"depth", "func", "object", "offset", "args", "dur", "ret", "end",
	"hints", "unavailable", "until", "build_id", "file", "line",
	"inlined", "stack", "stack_cut", "alone", "holder", "late",
	"doubtful", "variadic", "kind", "detail", "after", "exception",
	"count", "lost", "signal", "version", "epoch_sec", "epoch_nsec",
	"cpu", "added",
};
/* clang-format on */

void fields_init(struct fields *fields, struct values members, struct error *err)
{
	/* The fields mostly come in the order of the table. */
	size_t field = 0;

	*fields = (struct fields){ .err = err };
	for (size_t i = 0; i < members.count; i++) {
		const char *name = members.items[i].name;

		for (size_t tries = 0; tries < FIELDS; tries++, field = (field + 1) % FIELDS) {
			if (names[field][0] == name[0] && text_equal(names[field], name)) {
				fields->values[field] = &members.items[i];
				break;
			}
		}
	}
}

bool fields_has(const struct fields *fields, enum field field)
{
	return fields->values[field] && fields->values[field]->kind != VALUE_POINTER;
}

void fields_require(struct fields *fields, enum field field)
{
	if (fields->has_failed || fields_has(fields, field))
		return;
	error_set(fields->err, 0, "the record has no \"%s\"", names[field]);
	fields->has_failed = true;
}

void fields_reject(struct fields *fields, enum field field, const char *expected)
{
	if (!fields->has_failed)
		error_set(fields->err, 0, "\"%s\" is not %s", names[field], expected);
	fields->has_failed = true;
}

static const struct value *get(struct fields *fields, enum field field, enum value_kind kind,
			       const char *expected)
{
	if (!fields_has(fields, field))
		return NULL;
	if (fields->values[field]->kind == kind)
		return fields->values[field];
	fields_reject(fields, field, expected);
	return NULL;
}

uint64_t fields_number(struct fields *fields, enum field field, uint64_t max)
{
	const struct value *value = fields->values[field];

	if (!fields_has(fields, field))
		return 0;
	if (value->kind == VALUE_UNSIGNED && (unsigned __int128)value->integer <= max)
		return (uint64_t)value->integer;

	/* Tools that keep numbers as doubles may write 1.2e+17. */
	if (value->kind == VALUE_FLOAT && value->real >= 0 && value->real < 0x1p64) {
		uint64_t number = (uint64_t)value->real;

		if ((double)number == value->real && number <= max)
			return number;
	}
	fields_reject(fields, field,
		      value->kind == VALUE_UNSIGNED || value->kind == VALUE_SIGNED
			      ? "in range"
			      : "a whole number");
	return 0;
}

const char *fields_text(struct fields *fields, enum field field)
{
	const struct value *value = get(fields, field, VALUE_STRING, "a string");

	return value ? value->text.bytes : NULL;
}

bool fields_flag(struct fields *fields, enum field field)
{
	const struct value *value = get(fields, field, VALUE_BOOL, "true or false");

	return value && value->integer;
}

struct values fields_parts(struct fields *fields, enum field field, enum value_kind kind)
{
	const struct value *value =
		get(fields, field, kind, kind == VALUE_ARRAY ? "an array" : "an object");

	return value ? value->parts : (struct values){ 0 };
}

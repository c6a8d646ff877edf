// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/restorer.h"

#include <ctype.h>

#include "base/text.h"
#include "json/notes.h"

static int compare_notes(const void *left, const void *right)
{
	return strcmp(((const struct value *)left)->name, ((const struct value *)right)->name);
}

void json_restore_begin(struct json_restorer *restorer, struct values hints,
			struct values unavailable)
{
	arena_reset(&restorer->arena);
	restorer->hints.count = restorer->unavailable.count = 0;
	for (size_t i = 0; i < hints.count; i++)
		vector_push(&restorer->hints, hints.items[i]);
	for (size_t i = 0; i < unavailable.count; i++) {
		if (unavailable.items[i].kind == VALUE_STRING)
			vector_push(&restorer->unavailable, unavailable.items[i]);
	}
	vector_sort(&restorer->hints, compare_notes);
	vector_sort(&restorer->unavailable, compare_notes);
}

static struct value *find(const note_vector *notes, const char *path)
{
	size_t at = vector_bisect(notes, strcmp(it->name, path) < 0);

	return at < notes->count && text_equal(notes->items[at].name, path) ? &notes->items[at]
									    : NULL;
}

static struct value instance(struct value *note, const char *name)
{
	note->is_cut = true;
	return (struct value){ .name = name, .kind = VALUE_UNAVAILABLE, .text = note->text };
}

static void restore_bytes(struct json_restorer *restorer, struct value *value)
{
	if (!memchr(value->text.bytes, '\\', value->text.length))
		return;

	char *bytes = arena_copy(&restorer->arena, value->text.bytes, value->text.length);
	const char *end = bytes + value->text.length;
	size_t length = 0;

	for (const char *at = bytes; at < end; at++) {
		if (at[0] == '\\' && at[1] == 'x' &&
		    (at[2] >= '8' || (at[2] == '5' && at[3] == 'c')) &&
		    isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3])) {
			bytes[length++] = (char)strtoul((char[]){ at[2], at[3], 0 }, NULL, 16);
			at += 3;
		} else {
			bytes[length++] = *at;
		}
	}
	bytes[length] = '\0';
	value->text.bytes = bytes;
	value->text.length = length;
}

const char *json_restore_name(struct json_restorer *restorer, const char *text)
{
	struct value value = { .text = { text, strlen(text) } };

	restore_bytes(restorer, &value);
	return value.text.bytes;
}

static void restore_string(struct json_restorer *restorer, struct value *value, const char *hint)
{
	const char *bytes = value->text.bytes;

	if (text_equal(hint, "real")) {
		value->kind = VALUE_FLOAT;
		value->real = strtod(bytes, NULL);
	} else if (!*hint && json_looks_like_pointer(bytes, value->text.length)) {
		value->kind = VALUE_POINTER;
		value->integer = strtoull(bytes, NULL, 16);
	} else if (!text_in_list("literal", hint)) {
		value->kind = text_in_list("name", hint) ? VALUE_NAME : VALUE_STRING;
		restore_bytes(restorer, value);
	}
}

static void restore_integer(struct value *value, const char *hint)
{
	bool fits = value->integer == (int64_t)value->integer &&
		    (value->kind == VALUE_SIGNED || value->integer >= 0);

	if (fits && text_in_list("register", hint))
		value->kind = VALUE_REGISTER;
	else if (fits && text_equal(hint, "char"))
		value->kind = VALUE_CHAR;
	value->is_hex = fits && text_in_list("hex", hint);
}

static struct values restore_parts(struct json_restorer *restorer, struct values parts,
				   bool is_array);

/* Restores the value that restorer->path names. */
static struct value restore(struct json_restorer *restorer, struct value value)
{
	const char *path = buffer_string(&restorer->path);
	const struct value *note = find(&restorer->hints, path);
	const char *hint = note && note->kind == VALUE_STRING ? note->text.bytes : "";
	struct value *missing =
		value.kind == VALUE_POINTER ? find(&restorer->unavailable, path) : NULL;

	if (missing)
		return instance(missing, value.name);
	value.is_cut = *hint && text_in_list("cut", hint);
	value.is_bare = *hint && text_in_list("bare", hint);
	if (value.kind == VALUE_STRING) {
		restore_string(restorer, &value, hint);
	} else if (value.kind == VALUE_SIGNED || value.kind == VALUE_UNSIGNED) {
		restore_integer(&value, hint);
	} else if (value_has_parts(&value)) {
		if (value.kind == VALUE_STRUCT)
			buffer_char(&restorer->path, '.');
		value.parts = restore_parts(restorer, value.parts, value.kind == VALUE_ARRAY);
		value.is_tuple = text_in_list("tuple", hint);
		if (value.is_cut && strstr(hint, "len="))
			value.full_length =
				strtoul(strstr(hint, "len=") + strlen("len="), NULL, 10);
		if (value.kind == VALUE_STRUCT && value.parts.count == 1 &&
		    text_in_list("variant", hint))
			value.kind = VALUE_VARIANT;
	} else if (value.kind == VALUE_POINTER && *hint && text_in_list(hint, NIL_WORDS)) {
		value.kind = VALUE_NIL;
		value.text = note->text;
	}
	return value;
}

struct gap {
	size_t position;
	struct value value;
};

static int compare_gaps(const void *left, const void *right)
{
	const struct gap *a = left, *b = right;

	return ORDER(a->position, b->position) ?: compare_notes(&a->value, &b->value);
}

/* Adds the unavailable values under restorer->path that no inner struct has taken. */
static struct values add_unavailable(struct json_restorer *restorer, struct values members)
{
	const char *prefix = buffer_string(&restorer->path);
	const note_vector *notes = &restorer->unavailable;
	AUTO(vector_free) VECTOR(struct gap) gaps = { 0 };

	for (size_t at = vector_bisect(notes, strcmp(it->name, prefix) < 0);
	     at < notes->count && text_starts(notes->items[at].name, prefix); at++) {
		struct value *note = &notes->items[at];
		const struct value *hint = find(&restorer->hints, note->name);

		if (!note->is_cut)
			vector_push(&gaps,
				    { hint && hint->kind == VALUE_UNSIGNED ? (size_t)hint->integer
									   : JSON_NO_POSITION,
				      instance(note, note->name + restorer->path.length) });
	}
	if (!gaps.count)
		return members;
	vector_sort(&gaps, compare_gaps);

	size_t count = members.count + gaps.count;
	struct value *all = arena_alloc(&restorer->arena, count * sizeof(*all));

	for (size_t i = 0, gap = 0; i < count; i++) {
		if (gap < gaps.count && (gaps.items[gap].position <= i || i - gap == members.count))
			all[i] = gaps.items[gap++].value;
		else
			all[i] = members.items[i - gap];
	}
	return (struct values){ all, count };
}

static struct values restore_parts(struct json_restorer *restorer, struct values parts,
				   bool is_array)
{
	struct value *items = arena_alloc(&restorer->arena, parts.count * sizeof(*items));
	struct buffer *path = &restorer->path;
	size_t length = path->length;

	for (size_t i = 0; i < parts.count; i++) {
		if (is_array) {
			buffer_char(path, '[');
			buffer_unsigned(path, i);
			buffer_char(path, ']');
		} else {
			buffer_text(path, parts.items[i].name);
		}
		items[i] = restore(restorer, parts.items[i]);
		path->length = length;
	}
	parts.items = items;
	return is_array ? parts : add_unavailable(restorer, parts);
}

const struct value *json_restore_result(struct json_restorer *restorer, const struct value *ret)
{
	struct value *duration = find(&restorer->unavailable, "dur");
	struct value *missing = find(&restorer->unavailable, "ret");
	struct value *result = arena_alloc(&restorer->arena, sizeof(*result));

	/* Only an argument has a position. */
	if (duration && !find(&restorer->hints, "dur"))
		instance(duration, NULL);
	restorer->path.length = 0;
	buffer_text(&restorer->path, "ret");
	if (ret)
		*result = restore(restorer, *ret);
	else if (missing && !find(&restorer->hints, "ret"))
		*result = instance(missing, NULL);
	else
		return NULL;
	return result;
}

const struct value *json_restore_exception(struct json_restorer *restorer,
					   const struct value *exception)
{
	struct value *restored = arena_alloc(&restorer->arena, sizeof(*restored));

	restorer->path.length = 0;
	buffer_text(&restorer->path, "(exception)");
	*restored = restore(restorer, *exception);
	return restored;
}

struct values json_restore_after(struct json_restorer *restorer, struct values after)
{
	restorer->path.length = 0;
	buffer_text(&restorer->path, "after.");
	return restore_parts(restorer, after, false);
}

struct values json_restore_arguments(struct json_restorer *restorer, struct values args)
{
	restorer->path.length = 0;
	return restore_parts(restorer, args, false);
}

void json_restore_free(struct json_restorer *restorer)
{
	arena_free(&restorer->arena);
	buffer_free(&restorer->path);
	vector_free(&restorer->hints);
	vector_free(&restorer->unavailable);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "json/notes.h"

#include <ctype.h>
#include <math.h>

#include "base/escape.h"
#include "base/memory.h"

bool json_looks_like_pointer(const char *bytes, size_t length)
{
	if (length < 3 || length > 18 || bytes[0] != '0' || bytes[1] != 'x' || bytes[2] == '0')
		return false;
	for (size_t i = 2; i < length; i++) {
		if (!isxdigit((unsigned char)bytes[i]) || isupper((unsigned char)bytes[i]))
			return false;
	}
	return true;
}

static size_t count_escapes(const char *bytes, size_t length)
{
	size_t count = 0;

	for (size_t i = 1; i < length; i++)
		count += bytes[i - 1] == '\\' && bytes[i] == 'x';
	return count;
}

bool json_is_literal(const char *bytes, size_t length)
{
	if (!length || !memmem(bytes, length, "\\x", 2))
		return json_looks_like_pointer(bytes, length);

	AUTO(buffer_free) struct buffer escaped = { 0 };

	/* Each byte that is not UTF-8 adds one. */
	escape_bytes(&escaped, bytes, length, ESCAPE_JSON);
	return count_escapes(escaped.bytes, escaped.length) == count_escapes(bytes, length);
}

/* NULL if the value's JSON reads back as a kind that is shown the same way. */
static const char *hint_of_kind(const struct value *value)
{
	switch (value->kind) {
	case VALUE_REGISTER:
		return !value->is_hex && (int64_t)value->integer == (int32_t)value->integer
			       ? NULL
			       : "register";
	case VALUE_CHAR:
		return value->is_hex ? NULL : "char";
	case VALUE_FLOAT:
		return isfinite(value->real) ? NULL : "real";
	case VALUE_NAME:
		return "name";
	case VALUE_NIL:
		return value->text.bytes;
	case VALUE_VARIANT:
		return "variant";
	case VALUE_STRING:
		return json_is_literal(value->text.bytes, value->text.length) ? "literal" : NULL;
	default:
		return NULL;
	}
}

static bool has_hints(const struct value *value)
{
	return value->is_hex || value->is_tuple || value->is_bare || value->is_cut ||
	       hint_of_kind(value);
}

static void add_hints(struct buffer *out, const struct value *value)
{
	const char *words[] = { hint_of_kind(value), value->is_hex ? "hex" : NULL,
				value->is_tuple ? "tuple" : NULL, value->is_bare ? "bare" : NULL,
				value->is_cut ? "cut" : NULL };
	char before = '"';

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		if (words[i]) {
			buffer_char(out, before);
			buffer_text(out, words[i]);
			before = ' ';
		}
	}
	if (value->full_length)
		buffer_format(out, " len=%u", value->full_length);
	buffer_char(out, '"');
}

static struct buffer *add_key(struct buffer *object, const char *key, size_t length)
{
	buffer_text(object, object->length ? ",\"" : "{\"");
	escape_bytes(object, key, length, ESCAPE_JSON);
	buffer_text(object, "\":");
	return object;
}

void json_notes_add_missing(struct json_notes *notes, const char *name, const char *reason)
{
	escape_json_string(add_key(&notes->unavailable, name, strlen(name)), reason,
			   strlen(reason));
}

/* Notes the value that notes->path names, and its parts. */
static void note(struct json_notes *notes, size_t position, const struct value *value)
{
	struct buffer *path = &notes->path;
	size_t length = path->length;

	notes->is_cut |= value->is_cut;
	if (value->kind == VALUE_UNAVAILABLE) {
		escape_json_string(add_key(&notes->unavailable, path->bytes, length),
				   value->text.bytes, value->text.length);
		if (position != JSON_NO_POSITION)
			buffer_unsigned(add_key(&notes->hints, path->bytes, length), position);
	} else if (has_hints(value)) {
		add_hints(add_key(&notes->hints, path->bytes, length), value);
	}
	for (size_t i = 0; value_has_parts(value) && i < value->parts.count; i++) {
		if (value_has_members(value)) {
			buffer_char(path, '.');
			buffer_text(path, value->parts.items[i].name);
		} else {
			buffer_char(path, '[');
			buffer_unsigned(path, i);
			buffer_char(path, ']');
		}
		note(notes, value_has_members(value) ? i : JSON_NO_POSITION,
		     &value->parts.items[i]);
		path->length = length;
	}
}

void json_notes_add(struct json_notes *notes, const char *name, size_t position,
		    const struct value *value)
{
	if (value->kind != VALUE_UNAVAILABLE && !value_has_parts(value) && !has_hints(value))
		return;
	notes->path.length = 0;
	buffer_text(&notes->path, name);
	note(notes, position, value);
}

static void write_object(struct buffer *out, const char *key, struct buffer *object)
{
	if (!object->length)
		return;
	buffer_text(out, key);
	buffer_add(out, object->bytes, object->length);
	buffer_char(out, '}');
	object->length = 0;
}

void json_notes_write(struct json_notes *notes, struct buffer *out)
{
	write_object(out, ",\"unavailable\":", &notes->unavailable);
	if (notes->is_cut)
		buffer_text(out, ",\"cut\":true");
	write_object(out, ",\"hints\":", &notes->hints);
	notes->is_cut = false;
}

void json_notes_free(struct json_notes *notes)
{
	buffer_free(&notes->path);
	buffer_free(&notes->unavailable);
	buffer_free(&notes->hints);
}

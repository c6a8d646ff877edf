// SPDX-License-Identifier: GPL-2.0-or-later
/* An argument or a result. A value owns nothing: whoever builds it keeps its parts alive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum value_kind {
	VALUE_UNAVAILABLE, /* text: the reason */
	VALUE_REGISTER,	   /* integer: 64 bits whose type is not known */
	VALUE_SIGNED,	   /* integer */
	VALUE_UNSIGNED,	   /* integer */
	VALUE_BOOL,	   /* integer */
	VALUE_CHAR,	   /* integer */
	VALUE_POINTER,	   /* integer; 0 is NULL */
	VALUE_FLOAT,	   /* real */
	VALUE_NAME,	   /* text: an enumerator or a function */
	VALUE_STRING,	   /* text */
	VALUE_STRUCT,	   /* parts, which have names */
	VALUE_ARRAY,	   /* parts */
};

struct values {
	const struct value *items;
	size_t count;
};

struct value {
	const char *name; /* of the argument or member */
	enum value_kind kind;
	bool is_cut; /* the string or array goes on */
	bool is_hex; /* text shows the integer in hexadecimal */
	union {
		__int128 integer;
		double real;
		struct {
			const char *bytes;
			size_t length;
		} text;
		struct values parts;
	};
};

static inline bool value_has_parts(const struct value *value)
{
	return value->kind == VALUE_STRUCT || value->kind == VALUE_ARRAY;
}

static inline bool value_has_text(const struct value *value)
{
	return value->kind == VALUE_UNAVAILABLE || value->kind == VALUE_NAME ||
	       value->kind == VALUE_STRING;
}

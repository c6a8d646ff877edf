// SPDX-License-Identifier: GPL-2.0-or-later
/* An argument or a result. A value owns nothing: whoever builds it keeps its parts alive. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum value_kind {
	VALUE_UNAVAILABLE, /* text: the reason */
	VALUE_REGISTER,	   /* integer: 64 bits whose type is not known */
	VALUE_SIGNED,	   /* integer */
	VALUE_UNSIGNED,	   /* integer */
	VALUE_BOOL,	   /* integer */
	VALUE_CHAR,	   /* integer */
	VALUE_POINTER,	   /* integer; 0 is NULL */
	VALUE_FLOAT,	   /* real */
	VALUE_NAME,	   /* text: an enumerator, a function, or other words that are no string */
	VALUE_NIL,	   /* text: one of NIL_WORDS */
	VALUE_STRING,	   /* text */
	VALUE_STRUCT,	   /* parts, which have names */
	VALUE_ARRAY,	   /* parts */
	VALUE_VARIANT,	   /* parts: one, the fields of a Rust enum, under the variant's name */
};

/* What the languages call an absent value. */
#define NIL_WORDS "nil nullopt nullptr ()"

struct values {
	const struct value *items;
	size_t count;
};

struct value {
	const char *name; /* of the argument or member */
	enum value_kind kind : 8;
	bool is_cut : 1;  /* the string or array goes on */
	bool is_hex : 1;  /* text shows the integer in hexadecimal */
	bool is_time : 1; /* the integer is in nanoseconds */
	/* Text shows the parts in parentheses, unnamed. A variant is one if it has one field. */
	bool is_tuple : 1;
	bool is_bare : 1;     /* read at the return: text shows it after the result, unnamed */
	uint32_t full_length; /* of an array that is cut; 0 if that is not told */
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

static inline bool value_has_members(const struct value *value)
{
	return value->kind == VALUE_STRUCT || value->kind == VALUE_VARIANT;
}

static inline bool value_has_parts(const struct value *value)
{
	return value_has_members(value) || value->kind == VALUE_ARRAY;
}

static inline bool value_has_text(const struct value *value)
{
	return value->kind == VALUE_UNAVAILABLE || value->kind == VALUE_NAME ||
	       value->kind == VALUE_NIL || value->kind == VALUE_STRING;
}

static inline struct value value_of_text(enum value_kind kind, const char *text)
{
	return (struct value){ .kind = kind, .text = { text, strlen(text) } };
}

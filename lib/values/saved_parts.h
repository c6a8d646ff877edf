// SPDX-License-Identifier: GPL-2.0-or-later
/* The operators of an expression, on a saved value that is available. For this folder only. */
#pragma once

#include "dwarf/type.h"
#include "values/saved_value.h"

#define TARGET_NOT_SAVED "what it points to was not saved"
#define NUMBER_NOT_SAVED "only its name was saved, not its number"

static inline bool saved_is_integer(const struct value *value)
{
	return value->kind == VALUE_REGISTER || value->kind == VALUE_SIGNED ||
	       value->kind == VALUE_UNSIGNED || value->kind == VALUE_BOOL ||
	       value->kind == VALUE_CHAR;
}

/* False unless it is the name of an error. */
bool saved_errno_number(const char *name, __int128 *out);

struct saved_value saved_member(const struct value *value, const char *name);
struct saved_value saved_element(const struct value *value, __int128 index);

/* If the value is cut, so is its length: the real one is larger. */
struct saved_value saved_length(const struct value *value);

/* value:TYPE */
struct saved_value saved_retyped(const struct value *value, const char *type_name);

/* (TYPE)value, where a type that is not known is NULL. */
struct saved_value saved_converted(const struct value *value, const struct type *type);

/* value:TYPE[COUNT] */
struct saved_value saved_counted(const struct value *value, const char *type_name, __int128 count);

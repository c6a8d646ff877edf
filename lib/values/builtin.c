// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/builtin.h"

#include <limits.h>

#include "base/text.h"
#include "values/prototypes.h"

#define SCALAR(of_kind, bytes, ...)                                                           \
	{                                                                                     \
		.kind = (of_kind), .size = (bytes), .alignment = (bytes), .name = __VA_ARGS__ \
	}

static const struct type character = SCALAR(TYPE_CHAR, 1, "char", .is_signed = CHAR_MIN < 0);

static const struct type types[] = {
	SCALAR(TYPE_INTEGER, 1, "s8", .is_signed = true),
	SCALAR(TYPE_INTEGER, 2, "s16", .is_signed = true),
	SCALAR(TYPE_INTEGER, 4, "s32", .is_signed = true),
	SCALAR(TYPE_INTEGER, 8, "s64", .is_signed = true),
	SCALAR(TYPE_INTEGER, 4, "int", .is_signed = true),
	SCALAR(TYPE_INTEGER, 8, "long", .is_signed = true),
	SCALAR(TYPE_INTEGER, 1, "u8"),
	SCALAR(TYPE_INTEGER, 2, "u16"),
	SCALAR(TYPE_INTEGER, 4, "u32"),
	SCALAR(TYPE_INTEGER, 8, "u64"),
	SCALAR(TYPE_INTEGER, 8, "size_t"),
	SCALAR(TYPE_FLOAT, 4, "f32"),
	SCALAR(TYPE_FLOAT, 8, "f64"),
	SCALAR(TYPE_BOOL, 1, "bool"),
	SCALAR(TYPE_POINTER, 8, "ptr"),
	SCALAR(TYPE_POINTER, 8, "str", .target = &character),
	SCALAR(TYPE_POINTER, 8, "string", .target = &character),
};

static const struct type hex_types[] = {
	SCALAR(TYPE_INTEGER, 1, "x8"),
	SCALAR(TYPE_INTEGER, 2, "x16"),
	SCALAR(TYPE_INTEGER, 4, "x32"),
	SCALAR(TYPE_WORD, 8, "x64"),
};

const struct type *builtin_untyped(void)
{
	static const struct type untyped = SCALAR(TYPE_WORD, 8, "x64");

	return &untyped;
}

const struct type *builtin_bytes(void)
{
	static const struct type bytes = SCALAR(TYPE_CHAR, 1, "bytes");

	return &bytes;
}

const struct type *builtin_some_float(void)
{
	static const struct type some_float = SCALAR(TYPE_FLOAT, 8, "f64");

	return &some_float;
}

bool builtin_is_hex(const struct type *type)
{
	for (size_t i = 0; i < COUNT_OF(hex_types); i++) {
		if (type == &hex_types[i])
			return true;
	}
	return false;
}

const struct type *builtin_type(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(hex_types); i++) {
		if (text_equal(hex_types[i].name, name))
			return &hex_types[i];
	}
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (text_equal(types[i].name, name))
			return &types[i];
	}
	if (text_equal(name, builtin_bytes()->name))
		return builtin_bytes();
	return text_equal(name, character.name) ? &character : NULL;
}

static const char *find_prototype(const char *name)
{
	AUTO(free) char *wanted = string_format(" %s(", name);

	for (const char *const *prototype = libc_prototypes; *prototype; prototype++) {
		if (text_starts(strchr(*prototype, ' '), wanted))
			return *prototype;
	}
	return NULL;
}

bool builtin_prototype(const char *name, struct scope *scope)
{
	/* The variants for large files differ only on 32-bit systems. */
	AUTO(free) char *stem = string_slice(name, strlen(name) - (text_ends(name, "64") ? 2 : 0));
	const char *prototype = find_prototype(stem);

	if (prototype)
		builtin_declare(prototype, scope);
	return prototype;
}

void builtin_declare(const char *prototype, struct scope *scope)
{
	static const char separators[] = " (,)";
	char *rest, *words = arena_copy(&scope->binary->arena, prototype, strlen(prototype));
	const struct type *result = builtin_type(strtok_r(words, separators, &rest));

	strtok_r(NULL, separators, &rest);
	scope->is_variadic = text_ends(prototype, "...)");
	for (char *type; (type = strtok_r(NULL, separators, &rest)) && !text_equal(type, "...");)
		scope_add(scope, &scope->variables, strtok_r(NULL, separators, &rest),
			  builtin_type(type))
			->is_parameter = true;
	if (result)
		scope_add(scope, &scope->results, "ret", result);
	scope_place(scope, CONVENTION_C);
	scope->is_known = true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/builtin.h"

#include <limits.h>

#include "base/text.h"
#include "values/c_declarations.h"
#include "values/math_results.h"
#include "values/prototype_scope.h"
#include "values/prototypes.h"

#define SCALAR(of_kind, bytes, ...)                                                           \
	{                                                                                     \
		.kind = (of_kind), .size = (bytes), .alignment = (bytes), .name = __VA_ARGS__ \
	}

static const struct type character = SCALAR(TYPE_CHAR, 1, "char", .is_signed = CHAR_MIN < 0);
static const struct type wide_character = SCALAR(TYPE_CHAR, sizeof(wchar_t), "wchar_t");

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
	SCALAR(TYPE_POINTER, 8, "wstr", .target = &wide_character),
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

static const struct library libraries[] = {
	{ .files = "libc. libpthread. libdl. librt. ld-musl",
	  .tables = { libc_pretty_prototypes, libc_prototypes },
	  .has_versions = true,
	  .has_math = true },
	{ .files = "libm. libm-", .has_versions = true, .has_math = true },
	{ .files = "libssl. libssl- libcrypto. libcrypto-",
	  .tables = { openssl_prototypes },
	  .prefix = "SSL_",
	  .marker = "SSL_CTX_set_cipher_list" },
	{ .files = "libsqlite3. libsqlite3-",
	  .tables = { sqlite_prototypes },
	  .preamble = sqlite_preamble,
	  .prefix = "sqlite3_",
	  .marker = "sqlite3_libversion_number" },
	{ .files = "libz.",
	  .tables = { zlib_prototypes },
	  .preamble = zlib_preamble,
	  .sure_imports =
		  "deflateInit_ deflateInit2_ inflateInit_ inflateInit2_ gzopen gzopen64 zlibVersion" },
};

const struct library *builtin_library(const char *file)
{
	for (size_t i = 0; i < COUNT_OF(libraries); i++) {
		for (const char *start = libraries[i].files; *start; start += *start == ' ') {
			size_t length = strcspn(start, " ");

			if (strncmp(file, start, length) == 0)
				return &libraries[i];
			start += length;
		}
	}
	return NULL;
}

const struct library *builtin_library_by_prefix(const char *symbol)
{
	for (size_t i = 0; i < COUNT_OF(libraries); i++) {
		if (libraries[i].prefix && text_starts(symbol, libraries[i].prefix))
			return &libraries[i];
	}
	return NULL;
}

static const struct c_function *parse(const char *preamble, const char *row, const char *name,
				      struct arena *arena)
{
	AUTO(c_declarations_free) struct c_declarations *declarations = c_declarations_new(arena);
	struct error unused;

	return c_declarations_parse(declarations, preamble ?: "", &unused) &&
			       c_declarations_parse(declarations, row, &unused)
		       ? c_declarations_function(declarations, name)
		       : NULL;
}

static const struct c_function *find_in(const char *const *table, const char *preamble,
					const char *name, struct arena *arena)
{
	AUTO(free) char *wanted = string_format("%s(", name);

	for (const struct c_function *function; table && *table; table++) {
		const char *at = strstr(*table, wanted);

		if (at && at > *table && strchr(" *", at[-1]) &&
		    (function = parse(preamble, *table, name, arena)))
			return function;
	}
	return NULL;
}

/* The variants for large files differ only on 32-bit systems. */
static char *without_64(const char *name)
{
	return string_slice(name, strlen(name) - (text_ends(name, "64") ? 2 : 0));
}

const struct c_function *builtin_function(const struct library *library, const char *symbol,
					  struct arena *arena)
{
	if (!library)
		return NULL;

	AUTO(free) char *math = library->has_math ? math_prototype(symbol, true) : NULL;
	AUTO(free) char *name = library->has_versions ? without_64(symbol) : string_copy(symbol);
	const struct c_function *function = math ? parse(NULL, math, "f", arena) : NULL;

	for (size_t i = 0; !function && i < COUNT_OF(library->tables); i++)
		function = find_in(library->tables[i], library->preamble, name, arena);
	return function;
}

bool builtin_prototype(const char *name, struct scope *scope)
{
	AUTO(free) char *stem = without_64(name);
	const struct c_function *function =
		find_in(libc_prototypes, NULL, stem, &scope->binary->arena);

	if (function)
		prototype_scope_fill_plain(function, scope);
	return function;
}

bool builtin_math_prototype(const char *name, struct scope *scope)
{
	AUTO(free) char *text = math_prototype(name, false);

	if (text)
		prototype_scope_fill_plain(parse(NULL, text, "f", &scope->binary->arena), scope);
	return text;
}

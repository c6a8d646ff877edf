// SPDX-License-Identifier: GPL-2.0-or-later
/* Holds the built-in prototypes against the headers of this machine. */
#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "unit.h"
#include "values/builtin.h"
#include "values/c_declarations.h"
#include "values/c_function.h"
#include "values/prototypes.h"

#define GCC "gcc -O1 -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 "
#define HEADERS "tests/fixtures/prototyped.h"

static struct arena arena;
static struct buffer header_text;
static struct c_declarations *headers;

static const struct {
	const char *file;
	const char *const *rows;
} tables[] = {
	{ "libc.so", libc_prototypes },	     { "libc.so", libc_pretty_prototypes },
	{ "libssl.so", openssl_prototypes }, { "libsqlite3.so", sqlite_prototypes },
	{ "libz.so", zlib_prototypes },
};

static void read_headers(void)
{
	if (headers)
		return;

	FILE *cpp = popen(GCC "-E -P " HEADERS, "r"); // NOLINT(cert-env33-c)
	struct error err;

	assert_non_null(cpp);
	for (size_t got; (got = fread(buffer_room(&header_text, BUFSIZ), 1, BUFSIZ, cpp));)
		header_text.length += got;
	assert_int_equal(pclose(cpp), 0);
	headers = c_declarations_new(&arena);
	if (!c_declarations_parse(headers, buffer_string(&header_text), &err))
		fail_msg("%s", err.text);
}

/* The next word that a parenthesis follows; or NULL. */
static const char *next_name(const char **text)
{
	while (**text) {
		const char *start = *text;

		while (isalnum((unsigned char)**text) || **text == '_')
			++*text;
		if (*text == start)
			++*text;
		else if ((*text)[**text == ' '] == '(')
			return arena_copy(&arena, start, *text - start);
	}
	return NULL;
}

static bool have_same_members(const struct type *ours, const struct type *real)
{
	for (const struct member *one = ours->members; one < ours->members + ours->count; one++) {
		struct member other;

		if (!type_member(real, one->name, &other) || other.offset != one->offset ||
		    other.type->size != one->type->size)
			return false;
	}
	return true;
}

/* A pointer that is shown as an address may point to anything, and void stands for bytes. */
static bool have_same_target(const struct type *ours, const struct type *real)
{
	if (ours->kind == TYPE_VOID || ours->is_incomplete)
		return true;
	if (ours->kind == TYPE_STRUCT)
		return have_same_members(ours, real) &&
		       (ours->size == real->size || text_equal(ours->name, "z_stream"));
	return ours->size == real->size || real->kind == TYPE_VOID;
}

/* pthread_t is shown as an address, and glibc has a transparent union for a socket's. */
static bool are_alike(const struct type *ours, const struct type *real)
{
	if (ours->size != real->size)
		return false;
	if (ours->kind == TYPE_POINTER && real->kind == TYPE_POINTER)
		return have_same_target(ours->target, real->target);
	if (ours->kind == TYPE_POINTER)
		return real->kind == TYPE_UNION || text_equal(real->name, "pthread_t");
	if (ours->kind == TYPE_ENUM)
		return real->kind == TYPE_ENUM ||
		       (real->kind == TYPE_INTEGER && ours->is_signed >= real->is_signed);
	return ours->kind == real->kind && ours->is_signed == real->is_signed;
}

static void compare(const char *name, const struct c_function *ours)
{
	const struct c_function *real = c_declarations_function(headers, name);

	if (!real) {
		fail_msg("no header has %s", name);
		return;
	}
	if (!are_alike(ours->result, real->result))
		fail_msg("%s has another result", name);
	for (size_t i = 0; i < ours->parameter_count || i < real->parameter_count; i++) {
		if (i >= real->parameter_count && real->is_variadic &&
		    ours->parameters[i].when.operand.name)
			return;
		if (i >= ours->parameter_count || i >= real->parameter_count ||
		    !are_alike(ours->parameters[i].type, real->parameters[i].type))
			fail_msg("%s has another parameter %zu", name, i + 1);
	}
	if (ours->is_variadic != real->is_variadic ||
	    (real->format_number && ours->format_number != real->format_number))
		fail_msg("%s has other variable arguments", name);
}

static void assert_constants(FILE *compiler, const struct type *type)
{
	for (size_t i = 0; type->kind == TYPE_ENUM && i < type->count; i++)
		fprintf(compiler, "_Static_assert((unsigned)(%s) == %ju, \"%s\");\n",
			type->enumerators[i].name, (uintmax_t)type->enumerators[i].bits,
			type->enumerators[i].name);
}

static const struct c_function *function_of_row(const char *file, const char *row,
						const char **name)
{
	const struct c_function *function = NULL;

	for (const char *at = row; !function && (*name = next_name(&at));)
		function = builtin_function(builtin_library(file), *name, &arena);
	if (!function)
		fail_msg("this declares nothing: %s", row);
	return function;
}

TEST(every_row_and_its_constants_are_as_in_the_headers)
{
	// NOLINTNEXTLINE(cert-env33-c)
	FILE *compiler = popen(GCC "-include " HEADERS " -fsyntax-only -xc -", "w");

	read_headers();
	for (size_t i = 0; i < COUNT_OF(tables); i++) {
		for (const char *const *row = tables[i].rows; *row; row++) {
			const char *name;
			const struct c_function *ours =
				function_of_row(tables[i].file, *row, &name);

			/* Each version of glibc declares only one set of these, and none this. */
			if (!text_starts(name, "__isoc") && !text_equal(name, "__memcpy_chk"))
				compare(name, ours);
			assert_constants(compiler, ours->result);
			for (size_t j = 0; j < ours->parameter_count; j++)
				assert_constants(compiler, ours->parameters[j].type);
		}
	}
	assert_int_equal(pclose(compiler), 0);
}

TEST(the_functions_of_libm_are_as_in_the_headers)
{
	size_t count = 0;

	read_headers();
	for (const char *name, *at = header_text.bytes; (name = next_name(&at));) {
		const struct c_function *ours =
			builtin_function(builtin_library("libm.so"), name, &arena);

		if (ours) {
			compare(name, ours);
			count++;
		}
	}
	assert_true(count > 250);
}

RUN_TESTS(cmocka_unit_test(every_row_and_its_constants_are_as_in_the_headers),
	  cmocka_unit_test(the_functions_of_libm_are_as_in_the_headers))

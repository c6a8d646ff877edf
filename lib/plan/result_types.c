// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/result_types.h"

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/imports.h"
#include "dwarf/declarations.h"
#include "values/builtin.h"
#include "values/math_results.h"

/* Other files are free to have a log() or a gamma() of their own. */
static bool is_math_library(const char *name)
{
	static const char *const prefixes[] = { "libm.",       "libm-",	  "libmvec",  "libquadmath",
						"libopenlibm", "ld-musl", "libc.musl" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (text_starts(name, prefixes[i]))
			return true;
	}
	return text_equal(name, "libc.so"); /* musl's */
}

static bool needs_math_library(const struct binary *binary)
{
	vector_each(name, &binary->needed) {
		if (is_math_library(*name))
			return true;
	}
	return false;
}

/* The name of a C++ conversion has the type of its result, and so has that of a template. */
static enum math_result result_in_name(const char *name, const char *raw)
{
	static const char *const types[] = { "float", "double", "long double", "__float128" };
	const char *conversion = strstr(name, "::operator ");
	AUTO(buffer_free) struct buffer signature = { 0 };

	if (text_ends(name, ">"))
		demangle_signature(&signature, raw);
	for (size_t i = 0; (conversion || signature.length) && i < COUNT_OF(types); i++) {
		AUTO(free) char *start = string_format("%s %s(", types[i], name);

		if ((conversion && text_equal(conversion + strlen("::operator "), types[i])) ||
		    text_starts(buffer_string(&signature), start))
			return i == 0 ? MATH_SINGLE : i == 1 ? MATH_DOUBLE : MATH_FLOAT;
	}
	return MATH_UNKNOWN;
}

/* C23 made floats of these integers, and glibc keeps both kinds. */
static bool is_new_fromfp(const char *name, const char *version)
{
	return (text_starts(name, "fromfp") || text_starts(name, "ufromfp")) && version &&
	       strverscmp(version, "GLIBC_2.43") >= 0;
}

static enum math_result result_of_import(const struct match *match)
{
	const struct import *import = imports_by_slot(match->binary, match->vaddr);
	const char *raw = import->raw ?: match->name;
	const struct type *declared = declarations_result(match->binary, raw);
	enum math_result named = result_in_name(match->name, raw);

	if (declared && declared->kind == TYPE_FLOAT)
		return declared->size == sizeof(float)	  ? MATH_SINGLE
		       : declared->size == sizeof(double) ? MATH_DOUBLE
							  : MATH_FLOAT;
	if (named)
		return named;
	if (is_new_fromfp(raw, import->version))
		return MATH_FLOAT;
	return math_result_of(raw,
			      needs_math_library(match->binary) || !match->binary->needed.count);
}

/* For a name that anyone may have used, or a function whose result may have been dropped. */
static enum math_result unsized(enum math_result result)
{
	return result == MATH_SINGLE || result == MATH_DOUBLE ? MATH_FLOAT : result;
}

static enum math_result result_of_function(const struct match *match)
{
	struct binary *binary = match->binary;
	const char *file = binary->soname ?: text_basename(binary->path);
	bool is_static = !binary->soname && !binary->has_interpreter && !binary->needed.count &&
			 binary->entry_vaddr;
	bool is_system = is_math_library(file) || text_starts(file, "libc.");
	struct symbols aliases = symbols_at(binary, match->vaddr);
	enum math_result result = MATH_UNKNOWN;

	if (match->resolver_vaddr && (is_system || is_static))
		result = math_result_of(match->name, true);
	vector_each(alias, &aliases) {
		enum math_result named = result_in_name(match->name, alias->raw);

		if (is_system || (is_static && !alias->is_local))
			result = result ?: math_result_of(alias->raw, true);
		else if (text_starts(alias->raw, "__"))
			result = result ?: unsized(math_result_of(alias->raw, true));
		if (named)
			return alias->is_local ? unsized(named) : named;
		if (is_new_fromfp(alias->raw, alias->version))
			return MATH_FLOAT;
	}
	return result;
}

static void add_result(struct scope *scope, enum math_result result)
{
	static const struct type nothing = { .kind = TYPE_VOID };
	const struct type *type = builtin_some_float();
	struct piece piece =
		piece_missing(result == MATH_FLOAT ? IN_FLOAT_REGISTER : "its place is not known");

	if (result == MATH_VOID) {
		type = &nothing;
	} else if (result == MATH_INT) {
		type = builtin_type("int");
		piece = piece_of(PIECE_VALUE, arch.result_register, 0);
	} else if (result == MATH_SINGLE || result == MATH_DOUBLE) {
		type = builtin_type(result == MATH_SINGLE ? "f32" : "f64");
		piece = piece_of(PIECE_VALUE, FLOAT_LOW, 0);
	}
	scope_add(scope, &scope->results, "ret", type)->location = location_of(piece);
}

void result_types_infer(const struct match *match, const struct fetch_limits *limits,
			struct scope *scope)
{
	if (scope->is_known || !scope->is_entry || scope->results.count)
		return;

	enum math_result result =
		match->kind == MATCH_IMPORT ? result_of_import(match) : result_of_function(match);
	/* Parameters that could only be unavailable are not worth showing. */
	bool has_prototype = result && limits->reads_floats &&
			     result == math_result_of(match->name, true) &&
			     builtin_math_prototype(match->name, scope);

	if (result && !has_prototype)
		add_result(scope, result);
}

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
static bool is_named_float(const char *name, const char *raw)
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
			return true;
	}
	return false;
}

static enum math_result result_of_import(const struct match *match)
{
	const char *raw = imports_by_slot(match->binary, match->vaddr)->raw ?: match->name;
	const struct type *declared = declarations_result(match->binary, raw);

	if ((declared && declared->kind == TYPE_FLOAT) || is_named_float(match->name, raw))
		return MATH_FLOAT;
	return math_result_of(raw,
			      needs_math_library(match->binary) || !match->binary->needed.count);
}

/* C23 made floats of these integers, and glibc keeps both kinds. */
static bool is_new_fromfp(const struct symbol *symbol)
{
	return (text_starts(symbol->raw, "fromfp") || text_starts(symbol->raw, "ufromfp")) &&
	       symbol->version && strverscmp(symbol->version, "GLIBC_2.43") >= 0;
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
		if (is_system || (is_static && !alias->is_local) || text_starts(alias->raw, "__"))
			result = result ?: math_result_of(alias->raw, true);
		if (is_named_float(match->name, alias->raw) || is_new_fromfp(alias))
			return MATH_FLOAT;
	}
	return result;
}

void result_types_infer(const struct match *match, struct scope *scope)
{
	static const struct type nothing = { .kind = TYPE_VOID };

	if (scope->is_known || !scope->is_entry || scope->results.count)
		return;

	enum math_result result =
		match->kind == MATCH_IMPORT ? result_of_import(match) : result_of_function(match);

	if (result == MATH_UNKNOWN)
		return;

	struct variable *ret = scope_add(scope, &scope->results, "ret",
					 result == MATH_VOID  ? &nothing
					 : result == MATH_INT ? builtin_type("int")
							      : builtin_type("f64"));

	ret->location =
		location_of(result == MATH_INT ? piece_of(PIECE_VALUE, arch.result_register, 0)
					       : piece_missing(result == MATH_FLOAT
								       ? IN_FLOAT_REGISTER
								       : "its place is not known"));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/declared.h"

#include "base/text.h"
#include "binary/imports.h"
#include "values/builtin.h"
#include "values/c_declarations.h"

typedef VECTOR(struct symbol) symbol_copies;

/* The names that a declaration may give it, the one that it is shown by first. */
static symbol_copies names_of(const struct match *match)
{
	struct symbols aliases = { 0 };
	symbol_copies names = { 0 };

	if (match->kind == MATCH_FUNCTION && !match->resolver_vaddr)
		aliases = symbols_at(match->binary, match->vaddr);
	vector_each(alias, &aliases)
		vector_insert(&names, text_equal(alias->raw, match->name) ? 0 : names.count,
			      *alias);
	if (match->kind == MATCH_IMPORT)
		vector_push(&names, { .raw = imports_by_slot(match->binary, match->vaddr)->raw
						     ?: match->name });
	else if (!names.count)
		vector_push(&names, { .raw = match->name, .is_local = !match->resolver_vaddr });
	return names;
}

static bool has_versions_of(struct binary *binary, const struct library *library)
{
	struct imports imports = imports_all(binary);

	vector_each(import, &imports) {
		if (import->library && builtin_library(import->library) == library)
			return true;
	}
	return false;
}

static bool surely_uses(struct binary *binary, const struct library *library)
{
	struct imports imports = imports_all(binary);

	vector_each(import, &imports) {
		if (text_in_list(import->raw ?: "", library->sure_imports ?: ""))
			return true;
	}
	return false;
}

/*
 * A version names its library. An import without one is not of a library that versions all its
 * symbols, and may be of any unknown one that the loader searches earlier.
 */
static const struct c_function *find_imported(struct binary *binary, const struct import *import)
{
	bool may_be_shadowed = false;

	if (import->library)
		return builtin_function(builtin_library(import->library), import->raw,
					&binary->arena);
	vector_each(name, &binary->needed) {
		const struct library *library = builtin_library(*name);
		const struct c_function *function =
			builtin_function(library, import->raw, &binary->arena);

		may_be_shadowed |= !library;
		if (library && function &&
		    !(library->has_versions && has_versions_of(binary, library)) &&
		    (!may_be_shadowed || library->prefix || surely_uses(binary, library)))
			return function;
	}
	return NULL;
}

static bool defines(struct binary *binary, const char *raw)
{
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		if (!symbol->is_local && text_equal(symbol->raw, raw))
			return true;
	}
	return false;
}

static bool is_mangled(const char *raw)
{
	return text_starts(raw, "_Z") || text_starts(raw, "_R");
}

/* A C library's own functions are mostly weak, or have a reserved name too. */
static bool is_of_static_libc(const struct match *match, const struct scope *scope,
			      const symbol_copies *names)
{
	const struct binary *binary = match->binary;

	if (binary->soname || binary->has_interpreter || binary->needed.count ||
	    !binary->entry_vaddr)
		return false;
	vector_each(name, names) {
		if ((text_starts(name->raw, "_") && !is_mangled(name->raw)) ||
		    match->resolver_vaddr)
			return true;
	}
	return !scope->is_known && names->items->is_weak && !is_mangled(names->items->raw);
}

static const struct c_function *find_builtin(const struct match *match, const struct scope *scope,
					     const symbol_copies *names)
{
	struct binary *binary = match->binary;
	const struct import *import =
		match->kind == MATCH_IMPORT ? imports_by_slot(binary, match->vaddr) : NULL;

	if (import && !import->is_defined_here)
		return find_imported(binary, import);

	const struct library *own = builtin_library(binary->soname ?: text_basename(binary->path));

	if (!own && is_of_static_libc(match, scope, names))
		own = builtin_library("libc.so");
	vector_each(name, names) {
		const struct library *library = own ?: builtin_library_by_prefix(name->raw);
		const struct c_function *function =
			name->is_local ? NULL
				       : builtin_function(library, name->raw, &binary->arena);

		if (function && (own || defines(binary, library->marker)))
			return function;
	}
	return NULL;
}

static bool has_overloads(const struct match *match)
{
	struct symbols all = symbols_all(match->binary);

	vector_each(symbol, &all) {
		if (symbol->vaddr != match->vaddr && !symbol->is_cold &&
		    symbol_may_be_named(symbol, match->name) &&
		    text_equal(symbol_name(match->binary, symbol), match->name))
			return true;
	}
	return false;
}

/* By a symbol, or by the name of a function of C++ that is in no class or namespace. */
static const struct c_function *find_declared(const struct match *match, const symbol_copies *names,
					      struct c_declarations *declarations)
{
	const struct c_function *function = NULL;

	for (size_t i = 0; !function && i < names->count; i++)
		function = c_declarations_function(declarations, names->items[i].raw);
	if (function || match->kind != MATCH_FUNCTION || !text_starts(match->raw ?: "", "_Z") ||
	    strchr(match->raw, '.'))
		return function;
	function = c_declarations_function(declarations, match->name);
	if (!function || !has_overloads(match))
		return function;
	report(match->binary->reporter, REPORT_WARNING,
	       "--proto is ignored for %.200s: it is overloaded (if this one is meant, end its "
	       "declaration with asm(\"%.200s\"))",
	       match->name, match->raw);
	return NULL;
}

/* A scope may also be known by a built-in prototype, which --proto replaces. */
static bool has_debug_information(const struct match *match, const struct scope *scope)
{
	if (!scope->is_known || match->kind != MATCH_FUNCTION || match->resolver_vaddr)
		return false;

	AUTO(scope_free)
	struct scope described = scope_of_function(match->binary, match->vaddr, match->name);

	return described.is_known;
}

struct prototype_scope declared_scope(const struct match *match, const struct scope *scope,
				      const struct request *request)
{
	struct prototype_scope declared = { 0 };

	if ((!request->declarations && !request->is_pretty) || !scope->is_entry ||
	    match->heap_function || (request->shows_nothing && !request->exprs.count) ||
	    (match->kind != MATCH_FUNCTION && match->kind != MATCH_IMPORT))
		return declared;

	AUTO(vector_free) symbol_copies names = names_of(match);
	const struct c_function *function =
		request->declarations ? find_declared(match, &names, request->declarations) : NULL;

	/* The compiler may have changed how it is called, which only debug information shows. */
	if (function &&
	    !prototype_scope_make(function, scope, has_debug_information(match, scope), &declared))
		report(match->binary->reporter, REPORT_WARNING,
		       "--proto is ignored for %.200s: its debug information has other parameters or "
		       "another result (--vars lists them)",
		       match->name);
	if (!declared.function && request->is_pretty &&
	    (function = find_builtin(match, scope, &names))) {
		prototype_scope_make(function, scope, false, &declared);
		declared.is_builtin = true;
	}
	return declared;
}

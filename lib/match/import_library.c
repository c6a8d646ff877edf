// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A lazy GOT entry tells nothing until its first call, so this follows the loader's rule: the
 * first definition wins, among the preloaded libraries, then the needed ones breadth first.
 */
#include "match/import_library.h"

#include "base/text.h"
#include "binary/imports.h"
#include "process/file_match.h"
#include "process/loader_wait.h"
#include "process/proc.h"

typedef VECTOR(struct binary *) binary_vector;

static void add_once(binary_vector *scope, struct binary *library)
{
	vector_each(known, scope) {
		if (*known == library)
			return;
	}
	if (library)
		vector_push(scope, library);
}

static void add_preloaded(binary_vector *scope, pid_t pid, const loaded_vector *files)
{
	AUTO(free) char *path = string_format("/proc/%d/environ", proc_live_thread(pid));
	AUTO(fclose) FILE *environment = fopen(path, "re");
	AUTO(free) char *entry = NULL;
	size_t size = 0;

	while (environment && getdelim(&entry, &size, '\0', environment) > 0) {
		char *rest = text_starts(entry, "LD_PRELOAD=") ? strchr(entry, '=') + 1 : NULL;

		for (const char *name; (name = strsep(&rest, ": "));)
			add_once(scope, loader_find(files, name));
	}
}

static void list_scope(const struct bindings *bindings, binary_vector *scope)
{
	add_once(scope, bindings->executable);
	add_preloaded(scope, bindings->pid, bindings->files);
	for (size_t i = 0; i < scope->count; i++) {
		const struct binary *needer = scope->items[i];

		vector_each(name, &needer->needed)
			add_once(scope, loader_find(bindings->files, *name));
	}
	vector_each(loaded, bindings->files) {
		if (!text_equal(loaded->binary->path, VDSO_PATH))
			add_once(scope, loaded->binary);
	}
}

struct reference {
	const char *raw;
	const struct match *match;
	const struct binary *definer;
};

typedef VECTOR(struct reference) xref_vector;

static int compare_references(const void *left, const void *right)
{
	const struct reference *a = left, *b = right;

	return strcmp(a->raw, b->raw);
}

static void bind_to(struct binary *library, xref_vector *references)
{
	struct symbols all = symbols_all(library);

	vector_each(symbol, &all) {
		if (symbol->is_local)
			continue;
		for (size_t at = vector_bisect(references, strcmp(it->raw, symbol->raw) < 0);
		     at < references->count && text_equal(references->items[at].raw, symbol->raw);
		     at++)
			references->items[at].definer = references->items[at].definer ?: library;
	}
}

/* Only the libraries up to the last that `file` names can matter. */
static void bind_all(const struct bindings *bindings, const char *file, xref_vector *references)
{
	AUTO(vector_free) binary_vector scope = { 0 };
	size_t end = 0;

	vector_sort(references, compare_references);
	list_scope(bindings, &scope);
	for (size_t i = 1; i < scope.count; i++)
		end = file_match_binary(file, scope.items[i]) ? i + 1 : end;
	for (size_t i = 1; i < end; i++)
		bind_to(scope.items[i], references);
}

static bool names_library(const struct pattern *pattern, const struct binary *executable)
{
	return pattern->file && !file_match_binary(pattern->file, executable);
}

bool import_library_matters(const struct binary *executable, const struct pattern *pattern,
			    const pattern_vector *exclusions)
{
	vector_each(exclusion, exclusions) {
		if (names_library(exclusion, executable))
			return true;
	}
	return names_library(pattern, executable);
}

void import_library_select(const struct bindings *bindings, const struct pattern *pattern,
			   match_vector *out)
{
	AUTO(vector_free) xref_vector references = { 0 };
	AUTO(vector_free) match_vector imports = { 0 };
	struct binary *executable = bindings->executable;

	if (!names_library(pattern, executable)) {
		select_imports(executable, pattern, out);
		return;
	}
	select_imports(executable, pattern, &imports);
	vector_each(match, &imports)
		vector_push(&references,
			    { imports_by_slot(executable, match->vaddr)->raw ?: "", match, NULL });
	bind_all(bindings, pattern->file, &references);
	vector_each(reference, &references) {
		if (reference->definer && file_match_binary(pattern->file, reference->definer))
			vector_push(out, *reference->match);
	}
}

void import_library_exclude(const struct bindings *bindings, const pattern_vector *exclusions,
			    match_vector *matches)
{
	AUTO(vector_free) match_vector unwanted = { 0 };

	vector_each(exclusion, exclusions) {
		if (names_library(exclusion, bindings->executable))
			import_library_select(bindings, exclusion, &unwanted);
	}
	select_subtract(matches, &unwanted);
}

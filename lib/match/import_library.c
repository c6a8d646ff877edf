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

static void list_scope(const struct linked_process *process, binary_vector *scope)
{
	add_once(scope, process->executable);
	add_preloaded(scope, process->pid, process->files);
	for (size_t i = 0; i < scope->count; i++) {
		const struct binary *needer = scope->items[i];

		vector_each(name, &needer->needed)
			add_once(scope, loader_find(process->files, *name));
	}
	vector_each(loaded, process->files) {
		if (!text_equal(loaded->binary->path, VDSO_PATH))
			add_once(scope, loaded->binary);
	}
}

struct symbol_binding {
	const char *raw;
	const struct match *match;
	const struct binary *definer;
};

typedef VECTOR(struct symbol_binding) binding_vector;

static int compare_bindings(const void *left, const void *right)
{
	const struct symbol_binding *a = left, *b = right;

	return strcmp(a->raw, b->raw);
}

static void bind_to(struct binary *library, binding_vector *bindings)
{
	struct symbols all = symbols_all(library);

	vector_each(symbol, &all) {
		if (symbol->is_local)
			continue;
		for (size_t at = vector_bisect(bindings, strcmp(it->raw, symbol->raw) < 0);
		     at < bindings->count && text_equal(bindings->items[at].raw, symbol->raw); at++)
			bindings->items[at].definer = bindings->items[at].definer ?: library;
	}
}

/* Only the libraries up to the last that `file` names can matter. */
static void bind_all(const struct linked_process *process, const char *file,
		     binding_vector *bindings)
{
	AUTO(vector_free) binary_vector scope = { 0 };
	size_t end = 0;

	vector_sort(bindings, compare_bindings);
	list_scope(process, &scope);
	for (size_t i = 1; i < scope.count; i++)
		end = file_match_binary(file, scope.items[i]) ? i + 1 : end;
	for (size_t i = 1; i < end; i++)
		bind_to(scope.items[i], bindings);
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

void import_library_select(const struct linked_process *process, const struct pattern *pattern,
			   match_vector *out)
{
	AUTO(vector_free) binding_vector bindings = { 0 };
	AUTO(vector_free) match_vector imports = { 0 };
	struct binary *executable = process->executable;

	if (!names_library(pattern, executable)) {
		select_imports(executable, pattern, out);
		return;
	}
	select_imports(executable, pattern, &imports);
	vector_each(match, &imports)
		vector_push(&bindings,
			    { imports_by_slot(executable, match->vaddr)->raw ?: "", match, NULL });
	bind_all(process, pattern->file, &bindings);
	vector_each(binding, &bindings) {
		if (binding->definer && file_match_binary(pattern->file, binding->definer))
			vector_push(out, *binding->match);
	}
}

void import_library_exclude(const struct linked_process *process, const pattern_vector *exclusions,
			    match_vector *matches)
{
	AUTO(vector_free) match_vector unwanted = { 0 };

	vector_each(exclusion, exclusions) {
		if (names_library(exclusion, process->executable))
			import_library_select(process, exclusion, &unwanted);
	}
	select_subtract(matches, &unwanted);
}

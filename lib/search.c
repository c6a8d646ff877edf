// SPDX-License-Identifier: GPL-2.0-or-later
#include "search.h"

#include <errno.h>

#include "base/text.h"
#include "binding.h"
#include "chosen.h"
#include "file_names.h"
#include "loading.h"
#include "mismatch.h"

#define MATCHED_WRAPPER ((void *)3) /* which does not end the search */
#define MATCHED ((void *)2)
#define UNMATCHED ((void *)1)

void search_init(struct search *search, const struct config *config, struct reporter *reporter)
{
	struct error unused;

	*search = (struct search){ .config = config, .files.reporter = reporter };
	patterns_add(&search->implied, "*", &unused);
	vector_each(pattern, &config->patterns)
		vector_push(&search->queries,
			    { pattern, .wants_imports = config->traces_library_calls });
	vector_each(pattern, &config->view.within)
		vector_push(&search->queries, { .pattern = pattern, .is_context = true });
}

static match_vector *found_in(struct search *search, const struct binary *binary)
{
	vector_each(matches, &search->found) {
		if (matches->items[0].binary == binary)
			return matches;
	}
	vector_push(&search->found, { 0 });
	return vector_last(&search->found);
}

/* Takes the matches, all in one file, that are not excluded. */
static void keep(struct search *search, struct query *query, match_vector *matches)
{
	if (!matches->count)
		return;

	struct binary *binary = matches->items[0].binary;

	query->has_matched = true;
	vector_each(pattern, &search->config->exclusions) {
		if (!pattern->file || file_names_match(pattern->file, binary))
			select_exclude(matches, pattern);
	}
	search->has_excluded |= !matches->count;
	if (!matches->count)
		return;

	match_vector *found = found_in(search, binary);

	vector_each(match, matches) {
		match->is_context = query->is_context;
		vector_push(found, *match);
	}
	select_merge(found);
}

/* Whether the pattern matches in the file. Each pair is looked at once. */
static bool look(struct search *search, struct query *query, struct binary *binary,
		 bool is_executable)
{
	AUTO(vector_free) match_vector matches = { 0 };
	void *known = map_get(&query->searched, (uintptr_t)binary);

	if (known || binary == search->files.vdso)
		return known == MATCHED;
	if (query->wants_imports && is_executable)
		select_imports(binary, query->pattern, &matches);
	if (!matches.count && !(query->wants_imports && query->is_implied))
		select_matches(binary, query->pattern, &matches);
	map_put(&query->searched, (uintptr_t)binary,
		!matches.count			  ? UNMATCHED
		: matches.items[0].may_be_wrapper ? MATCHED_WRAPPER
						  : MATCHED);
	search->has_library |= matches.count && !is_executable;
	keep(search, query, &matches);
	return map_get(&query->searched, (uintptr_t)binary) == MATCHED;
}

static bool is_by_name(const struct pattern *pattern)
{
	return pattern->kind != PATTERN_ADDRESS && pattern->kind != PATTERN_FILE_OFFSET;
}

/* With --libcalls, getenv@libc is the executable's calls of getenv, if libc gets them. */
static bool names_import(const struct query *query, struct binary *executable)
{
	AUTO(vector_free) match_vector matches = { 0 };

	if (query->wants_imports)
		select_imports(executable, query->pattern, &matches);
	return matches.count;
}

static bool needs_binding(const struct search *search, const struct query *query,
			  struct binary *executable)
{
	return binding_matters(executable, query->pattern, &search->config->exclusions) &&
	       names_import(query, executable);
}

static void look_at_bindings(struct search *search, struct query *query, pid_t pid,
			     struct binary *executable, const loaded_vector *files)
{
	AUTO(vector_free) match_vector matches = { 0 };
	struct bindings bindings = { pid, executable, files };

	if (map_get(&query->searched, (uintptr_t)executable))
		return;
	binding_select(&bindings, query->pattern, &matches);
	map_put(&query->searched, (uintptr_t)executable, matches.count ? MATCHED : UNMATCHED);
	query->lacks_binding = !matches.count;
	if (query->lacks_binding)
		return;
	binding_exclude(&bindings, &search->config->exclusions, &matches);
	query->has_matched = true;
	search->has_excluded |= !matches.count;
	keep(search, query, &matches);
}

/* Whether the process's libraries are needed for it too. */
static bool look_in_executable(struct search *search, struct query *query,
			       struct binary *executable, bool may_be_wrapper)
{
	const char *file = query->pattern->file;

	if (!file && may_be_wrapper && file_names_runs_others(executable))
		return false;
	if (needs_binding(search, query, executable))
		return true;
	if (file && names_import(query, executable))
		return !look(search, query, executable, true);
	if (file && file_names_match(file, executable)) {
		look(search, query, executable, true);
		return file_names_is_glob(file);
	}
	if (file)
		return true;

	bool has_matched = look(search, query, executable, true);

	if (search->config->searches_libraries)
		return is_by_name(query->pattern) && !(query->wants_imports && query->is_implied);
	return !has_matched && is_by_name(query->pattern) && !query->is_implied;
}

/* Imports end the search, unless -L asks for more. */
static bool means_only_imports(const struct search *search, const struct query *query)
{
	return query->pattern->file || query->is_implied || !search->config->searches_libraries;
}

static void look_in_libraries(struct search *search, struct query *query,
			      const loaded_vector *files)
{
	const char *file = query->pattern->file;
	struct binary *loader = NULL;
	bool has_matched = false;

	vector_each(loaded, files) {
		if (loaded->is_executable || (file && !file_names_match(file, loaded->binary)))
			continue;
		if (!file && !search->config->searches_libraries &&
		    file_names_is_loader(loaded->binary))
			loader = loaded->binary;
		else
			has_matched |= look(search, query, loaded->binary, false);
	}
	/* It has a private strlen, malloc and so on, which are not the ones that are meant. */
	if (loader && !has_matched && !query->waits)
		look(search, query, loader, false);
}

static bool has_import(const struct search *search, struct binary *executable)
{
	vector_each(query, &search->queries) {
		if (needs_binding(search, query, executable))
			return true;
	}
	vector_each(matches, &search->found) {
		vector_each(match, matches) {
			if (match->kind == MATCH_IMPORT)
				return true;
		}
	}
	return false;
}

/* No pattern means every function; --libcalls that no pattern narrows means every call. */
static bool imply(struct search *search, struct binary *executable, struct error *err)
{
	const struct config *config = search->config;
	bool wants_all =
		!config->patterns.count && !config->profile_hz && !config->kernel_events.count;
	bool is_bare = executable->is_stripped && !executable->is_go && executable->has_interpreter;
	struct query query = {
		search->implied.items,
		.wants_imports = config->traces_library_calls ||
				 (is_bare && config->launch.argv && !config->searches_libraries),
		.is_implied = true,
		.waits = config->waits || search->is_wrapper,
	};

	if (wants_all && config->launch.argv && search->is_wrapper && !config->traces_library_calls)
		return fail(
			err,
			"%s runs other programs, so say which functions to trace; '*' means all",
			config->launch.argv[0]);
	if (config->traces_library_calls ? has_import(search, executable) : !wants_all)
		return true;
	vector_push(&search->queries, query);
	return true;
}

bool search_file(struct search *search, const char *name, struct error *err)
{
	AUTO(free) char *path = NULL;

	if (!file_names_find(name, &path, err) ||
	    !files_open_path(&search->files, 0, path, &search->first, err))
		return false;
	vector_each(query, &search->queries) {
		if (query->pattern->file && !file_names_match(query->pattern->file, search->first))
			return fail(err, "'%s' names another file than -x does",
				    query->pattern->text);
		look(search, query, search->first, true);
	}
	if (!imply(search, search->first, err))
		return false;
	look(search, vector_last(&search->queries), search->first, true);
	return true;
}

/* With -p, an address may be one of the running process's. */
static void look_at_address(struct search *search, struct query *query, pid_t pid)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	AUTO(vector_free) match_vector matches = { 0 };
	uint64_t address = query->pattern->number;

	files_list(&search->files, pid, &files);
	vector_each(loaded, &files) {
		if (!range_has(loaded->addresses, address) || loaded->binary == search->files.vdso)
			continue;
		select_address(loaded->binary, query->pattern, address - loaded->bias, &matches);
		search->has_library |= !loaded->is_executable;
	}
	keep(search, query, &matches);
}

static bool may_be_wrapper(const struct search *search, const struct query *query)
{
	return search->config->launch.argv && query->waits;
}

static bool has_operand(char *const *argv)
{
	while (*++argv) {
		if (!text_starts(*argv, "--"))
			return true;
	}
	return false;
}

bool search_skips_loader(struct search *search, pid_t pid)
{
	struct binary *executable;
	struct error unused;
	size_t naming = 0;

	if (!search->config->launch.argv || !has_operand(search->config->launch.argv) ||
	    !files_open_executable(&search->files, pid, &executable, &unused) ||
	    !file_names_is_any_loader(executable))
		return false;
	vector_each(query, &search->queries)
		naming +=
			query->pattern->file && file_names_match(query->pattern->file, executable);
	/* The loader's own calls are traced from the first, so the other patterns have to wait. */
	search->is_wrapper |= naming && naming < search->queries.count;
	return !naming;
}

bool search_executable(struct search *search, pid_t pid, bool *needs_libraries, struct error *err)
{
	const struct config *config = search->config;
	struct binary *executable;

	if (!files_open_executable(&search->files, pid, &executable, err))
		return false;
	search->is_wrapper |= config->launch.argv && file_names_is_env(executable);
	*needs_libraries = false;
	for (size_t i = 0, given = search->queries.count; i <= search->queries.count; i++) {
		if (i == given && !search->first && !imply(search, executable, err))
			return false;
		if (i == search->queries.count)
			break;

		struct query *query = &search->queries.items[i];

		query->waits = config->waits || search->is_wrapper;
		if (query->pattern->kind == PATTERN_ADDRESS && !query->pattern->file &&
		    config->pids.count)
			look_at_address(search, query, pid);
		*needs_libraries |= look_in_executable(search, query, executable,
						       may_be_wrapper(search, query));
	}
	search->first = search->first ?: executable;
	return true;
}

/*
 * A file that is named by its path is armed before it is loaded, so there is nothing to wait for.
 */
static bool look_ahead(struct search *search, struct query *query, pid_t pid, struct error *err)
{
	struct binary *binary;

	if (!files_open_path(&search->files, pid, query->pattern->file, &binary, err))
		return err->code == ENOENT;
	query->waits = false;
	look(search, query, binary, false);
	return true;
}

static bool has_named_file(const struct query *query, const loaded_vector *files)
{
	vector_each(loaded, files) {
		if (file_names_match(query->pattern->file, loaded->binary))
			return true;
	}
	return false;
}

bool search_libraries(struct search *search, pid_t pid, struct error *err)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	struct binary *executable;

	if (!files_open_executable(&search->files, pid, &executable, err))
		return false;
	files_list(&search->files, pid, &files);
	vector_each(query, &search->queries) {
		const char *file = query->pattern->file;
		bool goes_on = look_in_executable(search, query, executable,
						  may_be_wrapper(search, query));

		if (goes_on && needs_binding(search, query, executable)) {
			look_at_bindings(search, query, pid, executable, &files);
			goes_on = !means_only_imports(search, query);
		}
		if (goes_on)
			look_in_libraries(search, query, &files);
		if (!file || names_import(query, executable))
			continue;
		query->waits |= file_names_is_glob(file) || !has_named_file(query, &files);
		if (file_names_is_path(file) && !has_named_file(query, &files) &&
		    !look_ahead(search, query, pid, err))
			return false;
	}
	if (search->config->pids.count <= 1 && !search_is_waiting(search)) {
		vector_each(matches, &search->found)
			chosen_keep(matches, pid, &files);
	}
	return true;
}

bool search_is_waiting(const struct search *search)
{
	vector_each(query, &search->queries) {
		if (query->waits)
			return search->config->mode == MODE_TRACE;
	}
	return false;
}

bool search_check(struct search *search, struct error *err)
{
	vector_each(query, &search->queries) {
		if (!query->has_matched && !(query->waits && search->config->mode == MODE_TRACE))
			return mismatch_explain(search, query, err);
	}
	return search->found.count || !search->has_excluded || search_is_waiting(search) ||
	       fail(err, "-N excludes every function that matches");
}

static void list_arrived(struct search *search, pid_t pid, const struct mapping *mapping,
			 struct binary *executable, loaded_vector *out)
{
	struct loaded loaded;

	if (mapping && !files_open_mapping(&search->files, pid, mapping, &loaded))
		return;
	/* A loader that was run as a command becomes a library once its program is there. */
	if (!mapping || loaded.binary == executable)
		files_list(&search->files, pid, out);
	else
		vector_push(out, loaded);
}

static void look_once_loaded(struct search *search, struct query *query, pid_t pid,
			     struct binary *executable)
{
	AUTO(vector_free) loaded_vector files = { 0 };

	files_list(&search->files, pid, &files);
	if (files.count && loading_is_complete(&files))
		look_at_bindings(search, query, pid, executable, &files);
}

void search_arrival(struct search *search, pid_t pid, const struct mapping *mapping)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	struct binary *executable;
	struct error err;

	if (!files_open_executable(&search->files, pid, &executable, &err)) {
		if (!err.code && map_add(&search->files.unreadable, proc_executable_inode(pid)))
			report(search->files.reporter, REPORT_WARNING,
			       "process %d is not searched: %s", pid, err.text);
		return;
	}
	vector_each(query, &search->queries) {
		bool is_root = executable == search->first && !search->config->launch.argv;

		if (!query->waits || !look_in_executable(search, query, executable, !is_root))
			continue;
		if (needs_binding(search, query, executable)) {
			look_once_loaded(search, query, pid, executable);
			if (means_only_imports(search, query))
				continue;
		}
		if (!files.count)
			list_arrived(search, pid, mapping, executable, &files);
		look_in_libraries(search, query, &files);
	}
}

bool search_has_matched_in(const struct query *query, const struct binary *binary)
{
	void *known = map_get(&query->searched, (uintptr_t)binary);

	return known && known != UNMATCHED;
}

bool search_other_version(struct search *search, struct binary *known, struct binary *other)
{
	const char *build_id = binary_build_id(other);
	bool is_same_build = build_id && text_equal(build_id, binary_build_id(known) ?: "");
	bool has_matched = false;

	vector_each(query, &search->queries) {
		const struct pattern *pattern = query->pattern;
		bool carries_over = is_same_build ||
				    (is_by_name(pattern) && pattern->kind != PATTERN_INSTRUCTION);

		if (!search_has_matched_in(query, known) ||
		    map_get(&query->searched, (uintptr_t)other))
			continue;
		if (carries_over && !needs_binding(search, query, other))
			look(search, query, other, !other->soname);
		else
			map_put(&query->searched, (uintptr_t)other, UNMATCHED);
		if (search_has_matched_in(query, other))
			has_matched = true;
		else
			report(search->files.reporter, REPORT_WARNING,
			       "'%s' is not traced in another build of %s: %s", pattern->text,
			       known->path,
			       carries_over ? "nothing there matches" : "its code lies elsewhere");
	}
	return has_matched;
}

bool search_is_settled(struct search *search, pid_t pid)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	bool has_match = false;

	if (search->config->waits)
		return false;
	files_list(&search->files, pid, &files);
	vector_each(query, &search->queries) {
		const char *file = query->pattern->file;

		if (query->waits && (!query->has_matched || (file && file_names_is_glob(file))))
			return false;
		vector_each(loaded, &files)
			has_match |= search_has_matched_in(query, loaded->binary);
	}
	return has_match;
}

void search_report_unmatched(const struct search *search)
{
	struct error err;

	vector_each(query, &search->queries) {
		if (!query->has_matched && !mismatch_explain(search, query, &err))
			report(search->files.reporter, REPORT_WARNING, "%s", err.text);
	}
}

void search_clear_found(struct search *search)
{
	vector_each(matches, &search->found)
		vector_free(matches);
	vector_free(&search->found);
}

void search_free(struct search *search)
{
	search_clear_found(search);
	vector_each(query, &search->queries)
		map_free(&query->searched);
	vector_free(&search->queries);
	patterns_free(&search->implied);
	files_free(&search->files);
}

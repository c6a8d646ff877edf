// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/search.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "match/explicit_loader.h"
#include "match/ifunc_resolved.h"
#include "match/no_match.h"
#include "match/query.h"
#include "pattern/file_pattern.h"
#include "process/file_match.h"
#include "process/launch.h"
#include "process/loader_wait.h"
#include "process/program.h"

static void add_span_queries(struct search *search, const span_vector *spans)
{
	bool wants_imports = search->options.traces_library_calls;

	for (size_t i = 0; i < spans->count; i++) {
		vector_push(&search->queries, { spans->items[i].begin.items, wants_imports,
						.span_marks.begins = 1 << i });
		vector_push(&search->queries, { spans->items[i].end.items, wants_imports,
						.span_marks.ends = 1 << i });
	}
}

void search_init(struct search *search, struct search_options options, struct reporter *reporter)
{
	struct error unused;

	*search = (struct search){ .options = options, .files.reporter = reporter };
	patterns_add(&search->implied, "*", &unused);
	patterns_add(&search->implied, "malloc", &unused);
	if (options.wants_allocators)
		vector_push(&search->queries,
			    { vector_last(&search->implied), .is_for_leaks = true });
	add_span_queries(search, options.spans);
	vector_each(pattern, options.patterns)
		vector_push(&search->queries,
			    { pattern, .wants_imports = options.traces_library_calls });
	if (options.wants_own_code && !options.patterns->count)
		vector_push(&search->queries, { search->implied.items, .is_implied = true });
	vector_each(pattern, options.within) {
		if (!spans_have(options.spans, pattern->text))
			vector_push(&search->queries, { .pattern = pattern, .is_context = true });
	}
}

void search_expect_script(struct search *search)
{
	search->is_wrapper = true;
}

static bool has_import(const struct search *search, struct binary *executable)
{
	vector_each(query, &search->queries) {
		if (query_needs_binding(search, query, executable))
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
	const struct search_options *options = &search->options;
	bool wants_all = !options->patterns->count && !options->has_other_events &&
			 !options->wants_own_code && !options->wants_allocators &&
			 (!options->spans->count || options->within->count);
	bool is_bare = executable->is_stripped && !executable->is_go && executable->has_interpreter;
	struct query query = {
		search->implied.items,
		.wants_imports = options->traces_library_calls ||
				 (is_bare && options->argv && !options->searches_libraries),
		.is_implied = true,
		.waits = options->waits || search->is_wrapper,
	};

	if (wants_all && options->argv && search->is_wrapper && !options->traces_library_calls)
		return fail(
			err,
			"%s runs other programs, so say which functions to trace; '*' means all",
			options->argv[0]);
	if (options->traces_library_calls ? has_import(search, executable) : !wants_all)
		return true;
	vector_push(&search->queries, query);
	return true;
}

/* A bare name is a file of the current folder, or else on PATH. The caller frees the path. */
static bool find_file(const char *name, char **path, struct error *err)
{
	struct stat info;

	if (strchr(name, '/') || (stat(name, &info) == 0 && !S_ISDIR(info.st_mode))) {
		*path = string_copy(name);
		return true;
	}
	return launch_find(name, path, err) ||
	       fail(err, "cannot open %s: there is no such file here, nor a program on PATH", name);
}

bool search_file(struct search *search, const char *name, struct error *err)
{
	AUTO(free) char *path = NULL;

	if (!find_file(name, &path, err) ||
	    !mapped_files_open_path(&search->files, 0, path, &search->first, err))
		return false;
	vector_each(query, &search->queries) {
		if (query->pattern->file && !file_match_binary(query->pattern->file, search->first))
			return fail(err, "'%s' names another file than -x does",
				    query->pattern->text);
		query_look(search, query, search->first, true);
	}
	if (!imply(search, search->first, err))
		return false;
	query_look(search, vector_last(&search->queries), search->first, true);
	return true;
}

/* With -p, an address may be one of the running process's. */
static void look_at_address(struct search *search, struct query *query, pid_t pid)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	AUTO(vector_free) match_vector matches = { 0 };
	uint64_t address = query->pattern->number;

	mapped_files_list(&search->files, pid, &files);
	vector_each(loaded, &files) {
		if (!range_has(loaded->addresses, address) || loaded->binary == search->files.vdso)
			continue;
		select_address(loaded->binary, query->pattern, address - loaded->bias, &matches);
		search->has_library |= !loaded->is_executable;
	}
	query_keep(search, query, &matches);
}

static bool may_be_wrapper(const struct search *search, const struct query *query)
{
	return search->options.argv && query->waits;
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

	if (!search->options.argv || !has_operand(search->options.argv) ||
	    !mapped_files_open_executable(&search->files, pid, &executable, &unused) ||
	    !program_is_loader(executable))
		return false;
	vector_each(query, &search->queries) {
		if (query->pattern->file) {
			naming += file_match_binary(query->pattern->file, executable);
		} else if (search->options.is_tracing &&
			   explicit_loader_is_meant(&search->files, executable,
						    search->options.argv, query)) {
			query_look(search, query, executable, true);
			search->has_matched_loader = true;
		}
	}
	/* The loader's own calls are traced from the first, so the other patterns have to wait. */
	search->is_wrapper |=
		search->has_matched_loader || (naming && naming < search->queries.count);
	return !naming && !search->has_matched_loader;
}

bool search_executable(struct search *search, pid_t pid, bool *needs_libraries, struct error *err)
{
	const struct search_options *options = &search->options;
	struct binary *executable;

	if (!mapped_files_open_executable(&search->files, pid, &executable, err))
		return false;
	search->is_wrapper |= options->argv && program_is_env(executable);
	*needs_libraries = false;
	for (size_t i = 0, given = search->queries.count; i <= search->queries.count; i++) {
		if (i == given && !search->first && !imply(search, executable, err))
			return false;
		if (i == search->queries.count)
			break;

		struct query *query = &search->queries.items[i];

		query->waits = options->waits || search->is_wrapper;
		if (query->pattern->kind == PATTERN_ADDRESS && !query->pattern->file &&
		    options->pid_count)
			look_at_address(search, query, pid);
		*needs_libraries |= query_look_in_executable(search, query, executable,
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

	if (!mapped_files_open_path(&search->files, pid, query->pattern->file, &binary, err))
		return err->code == ENOENT;
	query->waits = false;
	query_look(search, query, binary, false);
	return true;
}

static bool has_named_file(const struct query *query, const loaded_vector *files)
{
	vector_each(loaded, files) {
		if (file_match_binary(query->pattern->file, loaded->binary))
			return true;
	}
	return false;
}

bool search_libraries(struct search *search, pid_t pid, struct error *err)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	struct binary *executable;

	if (!mapped_files_open_executable(&search->files, pid, &executable, err))
		return false;
	mapped_files_list(&search->files, pid, &files);
	vector_each(query, &search->queries) {
		const char *file = query->pattern->file;
		bool goes_on = query_look_in_executable(search, query, executable,
							may_be_wrapper(search, query));

		if (goes_on && query_needs_binding(search, query, executable)) {
			query_look_at_imports(search, query, pid, executable, &files);
			goes_on = !query_means_only_imports(search, query);
		}
		if (goes_on)
			query_look_in_libraries(search, query, &files);
		if (!file || query_names_import(query, executable))
			continue;
		query->waits |= file_pattern_is_glob(file) || !has_named_file(query, &files);
		if (file_pattern_is_path(file) && !has_named_file(query, &files) &&
		    !look_ahead(search, query, pid, err))
			return false;
	}
	if (search->options.pid_count <= 1 && !search_is_waiting(search)) {
		vector_each(matches, &search->found)
			ifunc_keep_resolved(matches, pid, &files);
	}
	return true;
}

bool search_has_patterns(const struct search *search)
{
	return search->queries.count;
}

bool search_is_waiting(const struct search *search)
{
	vector_each(query, &search->queries) {
		if (query->waits)
			return search->options.is_tracing;
	}
	return false;
}

void search_describe_waiting(const struct search *search, struct buffer *out)
{
	const char *separator = ", and waiting for ";

	vector_each(query, &search->queries) {
		if (!query->has_matched) {
			buffer_format(out, "%s'%s'", separator, query->pattern->text);
			separator = ", ";
		}
	}
}

void search_list_named_paths(const struct search *search, const struct binary *binary,
			     search_path_vector *out)
{
	vector_each(query, &search->queries) {
		const char *file = query->pattern->file;
		bool has_path = file && file_pattern_is_path(file) && !query->wants_imports;

		if (!query->waits && query_has_matched_in(query, binary))
			vector_push(out, has_path ? file : search->options.file);
	}
}

bool search_check(struct search *search, struct error *err)
{
	vector_each(query, &search->queries) {
		if (query->has_matched || (query->waits && search->options.is_tracing))
			continue;
		query_look_abbreviated(search, query);
		if (!query->has_matched)
			return no_match_explain(search, query, err);
	}
	return search->found.count || !search->has_excluded || search_is_waiting(search) ||
	       fail(err, "-N excludes every function that matches");
}

static void list_new_files(struct search *search, pid_t pid, const struct mapping *mapping,
			   struct binary *executable, loaded_vector *out)
{
	struct loaded loaded;

	if (mapping && !mapped_files_open_mapping(&search->files, pid, mapping, &loaded))
		return;
	/* A loader that was run as a command becomes a library once its program is there. */
	if (!mapping || loaded.binary == executable)
		mapped_files_list(&search->files, pid, out);
	else
		vector_push(out, loaded);
}

static void look_once_loaded(struct search *search, struct query *query, pid_t pid,
			     struct binary *executable)
{
	AUTO(vector_free) loaded_vector files = { 0 };

	mapped_files_list(&search->files, pid, &files);
	if (files.count && loader_is_done(&files))
		query_look_at_imports(search, query, pid, executable, &files);
}

void search_again(struct search *search, pid_t pid, const struct mapping *mapping)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	struct binary *executable;
	struct error err;

	if (!mapped_files_open_executable(&search->files, pid, &executable, &err)) {
		if (!err.code && map_add(&search->files.unreadable, proc_executable_inode(pid)))
			report(search->files.reporter, REPORT_WARNING,
			       "process %d is not searched: %s", pid, err.text);
		return;
	}
	vector_each(query, &search->queries) {
		bool is_root = executable == search->first && !search->options.argv;

		if (!query->waits || !query_look_in_executable(search, query, executable, !is_root))
			continue;
		if (query_needs_binding(search, query, executable)) {
			look_once_loaded(search, query, pid, executable);
			if (query_means_only_imports(search, query))
				continue;
		}
		if (!files.count)
			list_new_files(search, pid, mapping, executable, &files);
		query_look_in_libraries(search, query, &files);
	}
}

bool search_other_version(struct search *search, struct binary *known, struct binary *other)
{
	const char *build_id = binary_build_id(other);
	bool is_same_build = build_id && text_equal(build_id, binary_build_id(known) ?: "");
	bool has_matched = false;

	vector_each(query, &search->queries) {
		const struct pattern *pattern = query->pattern;
		bool carries_over = is_same_build || (pattern_is_by_name(pattern) &&
						      pattern->kind != PATTERN_INSTRUCTION);

		if (!query_has_matched_in(query, known) ||
		    map_get(&query->searched, (uintptr_t)other))
			continue;
		if (carries_over && !query_needs_binding(search, query, other))
			query_look(search, query, other, !other->soname);
		else
			query_pass_over(query, other);
		if (query_has_matched_in(query, other))
			has_matched = true;
		else
			report(search->files.reporter, REPORT_WARNING,
			       "'%s' is not traced in another build of %s: %s", pattern->text,
			       known->path,
			       carries_over ? "nothing there matches" : "its code lies elsewhere");
	}
	return has_matched;
}

static bool has_program_and_libraries(const loaded_vector *files)
{
	vector_each(loaded, files) {
		if (loaded->binary->is_program)
			return loader_is_done(files);
	}
	return false;
}

bool search_is_settled(struct search *search, pid_t pid)
{
	AUTO(vector_free) loaded_vector files = { 0 };
	bool has_match = false;

	if (search->options.waits)
		return false;
	mapped_files_list(&search->files, pid, &files);
	/* What matched in the loader may match in a library too. */
	if (search->has_matched_loader && !has_program_and_libraries(&files))
		return false;
	vector_each(query, &search->queries) {
		const char *file = query->pattern->file;

		if (query->waits && (!query->has_matched || (file && file_pattern_is_glob(file))))
			return false;
		vector_each(loaded, &files)
			has_match |= query_has_matched_in(query, loaded->binary);
	}
	return has_match;
}

void search_report_unmatched(const struct search *search)
{
	struct error err;

	vector_each(query, &search->queries) {
		if (!query->has_matched && !no_match_explain(search, query, &err))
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
	mapped_files_free(&search->files);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/query.h"

#include "match/abbreviation.h"
#include "match/allocators.h"
#include "match/import_library.h"
#include "match/label.h"
#include "match/own_code.h"
#include "match/search.h"
#include "pattern/file_pattern.h"
#include "process/file_match.h"
#include "process/program.h"

#define MATCHED_WRAPPER ((void *)3) /* which does not end the search */
#define MATCHED ((void *)2)
#define UNMATCHED ((void *)1)

static match_vector *found_in(struct search *search, const struct binary *binary)
{
	vector_each(matches, &search->found) {
		if (matches->items[0].binary == binary)
			return matches;
	}
	vector_push(&search->found, { 0 });
	return vector_last(&search->found);
}

void query_keep(struct search *search, struct query *query, match_vector *matches)
{
	if (!matches->count)
		return;

	struct binary *binary = matches->items[0].binary;

	query->has_matched = true;
	vector_each(pattern, search->options.exclusions) {
		if (!span_marks_any(query->span_marks) &&
		    (!pattern->file || file_match_binary(pattern->file, binary)) &&
		    !select_exclude(matches, pattern))
			abbreviation_exclude(search, query, pattern, matches);
	}
	search->has_excluded |= !matches->count;
	if (!matches->count)
		return;

	match_vector *found = found_in(search, binary);

	if (search->options.is_pretty)
		label_matches(matches);
	vector_each(match, matches) {
		match->is_context = query->is_context || query->span_marks.ends;
		match->span_marks = query->span_marks;
		match->within = query->is_context ? query->pattern : NULL;
		vector_push(found, *match);
	}
	select_merge(found);
}

/* A script runs many of the system's programs before the one that is meant. */
static bool may_have_own_code(const struct query *query, struct binary *binary, bool is_executable)
{
	if (query->pattern->file)
		return true;
	return is_executable ? !(query->waits && own_code_is_unknown(binary))
			     : !own_code_excludes_library(binary);
}

/* With --own, what --within or --span names is kept: a library's may enclose the program's. */
static void select_functions(struct search *search, struct query *query,
			     const struct pattern *pattern, struct binary *binary,
			     bool is_executable, match_vector *out)
{
	const struct search_options *options = &search->options;

	bool encloses = query->is_context || span_marks_any(query->span_marks);

	if (query->is_for_leaks)
		return allocators_select(binary, out);
	if (query->wants_imports && is_executable)
		select_imports(binary, pattern, out);
	if (out->count || (query->wants_imports && query->is_implied))
		return;
	select_matches(binary, pattern, out);
	if (!out->count)
		return;
	if (options->wants_own_code && !(encloses && out->items->is_literal)) {
		if (may_have_own_code(query, binary, is_executable))
			own_code_keep(out, search->files.reporter);
		else
			out->count = 0;
		query->has_foreign |= !out->count;
	} else if (query->is_implied && options->is_tracing) {
		own_code_suggest(out, search->files.reporter);
	}
}

bool query_look(struct search *search, struct query *query, struct binary *binary,
		bool is_executable)
{
	AUTO(vector_free) match_vector matches = { 0 };
	void *known = map_get(&query->searched, (uintptr_t)binary);

	if (known || binary == search->files.vdso)
		return known == MATCHED;
	if (!query->is_abbreviated)
		select_functions(search, query, query->pattern, binary, is_executable, &matches);
	if (!matches.count && abbreviation_is_due(search, query)) {
		select_functions(search, query, query->pattern->abbreviated, binary, is_executable,
				 &matches);
		query->is_abbreviated |= matches.count;
		abbreviation_report(search, query, &matches);
	}
	map_put(&query->searched, (uintptr_t)binary,
		!matches.count			  ? UNMATCHED
		: matches.items[0].may_be_wrapper ? MATCHED_WRAPPER
						  : MATCHED);
	search->has_library |= matches.count && !is_executable;
	query_keep(search, query, &matches);
	return map_get(&query->searched, (uintptr_t)binary) == MATCHED;
}

static void look_again(struct search *search, struct query *query, const struct map *searched,
		       bool in_executables)
{
	const char *file = query->pattern->file;

	vector_each(each, &search->files.cache.binaries) {
		struct binary *binary = *each;
		bool is_executable = binary == search->first || binary->is_program;

		if (is_executable != in_executables || !map_get(searched, (uintptr_t)binary))
			continue;
		if (!file || file_match_binary(file, binary))
			query_look(search, query, binary, is_executable);
		else
			query_pass_over(query, binary);
	}
}

void query_look_abbreviated(struct search *search, struct query *query)
{
	if (!query->pattern->abbreviated || query->is_implied)
		return;

	AUTO(map_free) struct map searched = query->searched;

	query->searched = (struct map){ 0 };
	query->is_abbreviated = true;
	look_again(search, query, &searched, true);
	if (!query->has_matched || search->options.searches_libraries)
		look_again(search, query, &searched, false);
}

bool query_names_import(const struct query *query, struct binary *executable)
{
	AUTO(vector_free) match_vector matches = { 0 };

	if (query->wants_imports)
		select_imports(executable, query->pattern, &matches);
	return matches.count;
}

bool query_needs_binding(const struct search *search, const struct query *query,
			 struct binary *executable)
{
	return import_library_matters(executable, query->pattern, search->options.exclusions) &&
	       query_names_import(query, executable);
}

void query_look_at_imports(struct search *search, struct query *query, pid_t pid,
			   struct binary *executable, const loaded_vector *files)
{
	AUTO(vector_free) match_vector matches = { 0 };
	struct linked_process process = { pid, executable, files };

	if (map_get(&query->searched, (uintptr_t)executable))
		return;
	import_library_select(&process, query->pattern, &matches);
	map_put(&query->searched, (uintptr_t)executable, matches.count ? MATCHED : UNMATCHED);
	query->lacks_binding = !matches.count;
	if (query->lacks_binding)
		return;
	import_library_exclude(&process, search->options.exclusions, &matches);
	query->has_matched = true;
	search->has_excluded |= !matches.count;
	query_keep(search, query, &matches);
}

bool query_look_in_executable(struct search *search, struct query *query, struct binary *executable,
			      bool may_be_wrapper)
{
	const char *file = query->pattern->file;

	if (!file && may_be_wrapper && program_runs_others(executable))
		return false;
	if (query_needs_binding(search, query, executable))
		return true;
	if (file && query_names_import(query, executable))
		return !query_look(search, query, executable, true);
	if (file && file_match_binary(file, executable)) {
		query_look(search, query, executable, true);
		return file_pattern_is_glob(file);
	}
	if (file)
		return true;

	bool has_matched = query_look(search, query, executable, true);

	if (search->options.searches_libraries || query->is_for_leaks)
		return pattern_is_by_name(query->pattern) &&
		       !(query->wants_imports && query->is_implied);
	query->is_in_an_executable |= has_matched;
	if (search->options.has_descendants)
		has_matched = query->is_in_an_executable;
	return !has_matched && pattern_is_by_name(query->pattern) && !query->is_implied;
}

bool query_means_only_imports(const struct search *search, const struct query *query)
{
	return query->pattern->file || query->is_implied || !search->options.searches_libraries;
}

void query_look_in_libraries(struct search *search, struct query *query, const loaded_vector *files)
{
	const char *file = query->pattern->file;
	struct binary *loader = NULL;
	bool has_matched = false;

	vector_each(loaded, files) {
		if (loaded->is_executable || (file && !file_match_binary(file, loaded->binary)))
			continue;
		if (!file && !search->options.searches_libraries &&
		    program_is_glibc_loader(loaded->binary))
			loader = loaded->binary;
		else
			has_matched |= query_look(search, query, loaded->binary, false);
	}
	/* It has a private strlen, malloc and so on, which are not the ones that are meant. */
	if (loader && !has_matched && !query->waits && !query->is_for_leaks)
		query_look(search, query, loader, false);
}

bool query_has_matched_in(const struct query *query, const struct binary *binary)
{
	void *known = map_get(&query->searched, (uintptr_t)binary);

	return known && known != UNMATCHED;
}

void query_pass_over(struct query *query, const struct binary *binary)
{
	map_put(&query->searched, (uintptr_t)binary, UNMATCHED);
}

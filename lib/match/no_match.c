// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/no_match.h"

#include "base/text.h"
#include "binary/go.h"
#include "match/interpreter.h"
#include "match/suggest.h"

/* The file that the user most likely meant. */
static struct binary *first_searched(const struct search *search, const struct query *query)
{
	vector_each(binary, &search->files.cache.binaries) {
		if (map_get(&query->searched, (uintptr_t)*binary))
			return *binary;
	}
	return NULL;
}

bool no_match_explain(const struct search *search, const struct query *query, struct error *err)
{
	const struct pattern *pattern = query->pattern;
	struct binary *first = first_searched(search, query);
	AUTO(buffer_free) struct buffer text = { 0 };
	struct suggestions suggestions = { 0 };
	size_t others = query->searched.count - 1;

	if (!first && pattern->file)
		return fail(err, "nothing matches '%.200s': no file of that name was loaded",
			    pattern->text);
	if (!first)
		return fail(
			err,
			"nothing matches '%.200s': no program could be searched (a shell is only if @FILE names it)",
			pattern->text);
	if (query->is_for_leaks) {
		buffer_format(&text, "--leaks finds no malloc or operator new in %s%s",
			      others ? "the libraries or in " : "", first->path);
		symbols_explain_missing(first, &text);
		return fail(err, "%s", buffer_string(&text));
	}
	if (query->lacks_binding)
		return fail(
			err,
			"nothing matches '%.200s': the program calls no such function in a library of that name",
			pattern->text);
	if (first->is_stripped && go_obstacle(first))
		return fail(err, "cannot find the functions of %s: %s", first->path,
			    go_obstacle(first));
	if (pattern->kind == PATTERN_ADDRESS || pattern->kind == PATTERN_FILE_OFFSET)
		return fail(err, "%.200s is not in the code of %s%s", pattern->text, first->path,
			    search->options.pid_count && !pattern->file
				    ? ", or of any file that the process maps"
				    : "");
	if (pattern->kind == PATTERN_INSTRUCTION)
		return fail(
			err,
			"nothing matches '%.200s': %s has no such function, or it is not that long",
			pattern->text, first->path);
	if (query->is_implied && query->wants_imports)
		return fail(err, "%s makes no calls into libraries", first->path);
	if (query->has_foreign) {
		buffer_format(&text, "--own leaves out every function that matches '%.200s' in %s",
			      pattern->text, first->path);
		symbols_explain_missing(first, &text);
		return fail(err, "%s", buffer_string(&text));
	}
	buffer_format(&text, "no function matches '%.200s' in ", pattern->text);
	if (others)
		buffer_format(&text, "%zu other file%s or in ", others, plural(others));
	buffer_text(&text, first->path);
	symbols_explain_missing(first, &text);
	vector_each(binary, &search->files.cache.binaries) {
		if (map_get(&query->searched, (uintptr_t)*binary))
			suggest_from(&suggestions, *binary, pattern);
	}
	suggest_describe(&suggestions, &text);
	if (!query->waits && !pattern->file && !search->options.file && search->options.is_tracing)
		buffer_text(&text, " (if it is loaded later, try --wait)");
	if (pattern->kind != PATTERN_USDT)
		interpreter_explain(search, &text);
	return fail(err, "%s", buffer_string(&text));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/abbreviation.h"

#include "base/name_list.h"
#include "base/text.h"
#include "match/interpreter.h"
#include "pattern/file_pattern.h"
#include "trace/intern.h"

/* One that waits may yet match in full, unless it is tied to one file or to the program's code. */
bool abbreviation_is_due(const struct search *search, const struct query *query)
{
	const struct pattern *pattern = query->pattern;

	if (query->is_abbreviated)
		return true;
	return query->waits && !query->has_matched && !query->is_implied && pattern->abbreviated &&
	       ((pattern->file && !file_pattern_is_glob(pattern->file)) || pattern->source ||
		pattern->abbreviated->parameters || search->options.wants_own_code);
}

/* Lists their names, but for one that is the pattern's own. */
static void list_names(const match_vector *matches, const char *typed, struct name_list *out)
{
	AUTO(intern_free) struct intern_table names = { 0 };

	vector_each(match, matches) {
		if (!text_equal(match->name, typed))
			name_list_add(out,
				      (uintptr_t)intern(&names, match->name, strlen(match->name)),
				      match->name);
	}
}

void abbreviation_report(const struct search *search, const struct query *query,
			 const match_vector *matches)
{
	AUTO(name_list_free) struct name_list names = { 0 };
	AUTO(buffer_free) struct buffer remark = { 0 };

	list_names(matches, query->pattern->abbreviated->name, &names);
	if (!name_list_count(&names))
		return;
	if (!strstr(query->pattern->name, "::"))
		interpreter_explain(search, &remark);
	report(search->files.reporter, remark.length ? REPORT_WARNING : REPORT_STATUS,
	       "'%.200s' is taken to mean %s%s", query->pattern->text, name_list_end(&names),
	       buffer_string(&remark));
}

static bool takes_short_names(const struct search *search, const struct query *query,
			      const struct pattern *exclusion)
{
	return query->is_abbreviated || search->options.wants_own_code || query->pattern->source ||
	       exclusion->source || exclusion->abbreviated->parameters;
}

/* Among full names, `-N open` must not exclude File::open, so it only gets a warning. */
void abbreviation_exclude(const struct search *search, const struct query *query,
			  const struct pattern *exclusion, match_vector *matches)
{
	AUTO(vector_free) match_vector meant = { 0 };
	AUTO(name_list_free) struct name_list names = { 0 };

	if (!exclusion->abbreviated)
		return;
	if (takes_short_names(search, query, exclusion)) {
		select_exclude(matches, exclusion->abbreviated);
		return;
	}
	vector_each(match, matches) {
		if (select_rank(exclusion->abbreviated, match))
			vector_push(&meant, *match);
	}
	list_names(&meant, exclusion->name, &names);
	if (name_list_count(&names))
		report(search->files.reporter, REPORT_WARNING,
		       "-N '%.200s' does not exclude %s; that takes the full name", exclusion->text,
		       name_list_end(&names));
}

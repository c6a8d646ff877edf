// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/suggest.h"

#include <sys/param.h>

#include "base/map.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "dwarf/inlined.h"
#include "dwarf/lines.h"
#include "dwarf/usdt.h"
#include "match/label.h"

enum {
	MAX_EDITS = 2,
	CONTAINS,
	UNRELATED
};

/* What follows the last :: or dot. */
static const char *unqualified(const char *name)
{
	const char *last = name;

	for (const char *at = name; *at && *at != '<'; at++) {
		if (*at == ':' || *at == '.')
			last = at + 1;
	}
	return last;
}

static size_t distance_to(const char *wanted, bool is_prefix, const char *name)
{
	size_t length = strlen(wanted), limit = length < 5 ? 1 : MAX_EDITS;
	AUTO(free) char *start = is_prefix ? string_slice(name, length) : NULL;
	size_t edits = MIN(text_distance(wanted, start ?: name, limit),
			   text_distance(wanted, unqualified(name), limit));

	if (edits <= limit)
		return edits;
	return length >= 3 && strcasestr(name, wanted) ? CONTAINS : UNRELATED;
}

static void consider(struct suggestions *suggestions, const char *name, size_t distance)
{
	if (distance == UNRELATED || (suggestions->count && distance > suggestions->distance))
		return;
	if (distance < suggestions->distance)
		suggestions->count = 0;
	suggestions->distance = distance;
	for (size_t i = 0; i < suggestions->count; i++) {
		if (text_equal(suggestions->names[i], name))
			return;
	}
	if (suggestions->count < MAX_SUGGESTIONS)
		suggestions->names[suggestions->count++] = name;
}

static void suggest_line(struct suggestions *suggestions, struct binary *binary,
			 const struct pattern *pattern)
{
	AUTO(vector_free) line_vector lines = { 0 };
	unsigned nearest[2] = { 0, UINT32_MAX }; /* before and after */

	lines_find(binary, pattern->name, 0, &lines);
	if (lines.count)
		suggestions->remark = "that line has no code";
	else if (!suggestions->remark)
		suggestions->remark = "no debug information names that source file";
	vector_each(line, &lines) {
		if (line->point.line < pattern->number)
			nearest[0] = MAX(nearest[0], line->point.line);
		else
			nearest[1] = MIN(nearest[1], line->point.line);
	}
	for (size_t i = 0; i < COUNT_OF(nearest); i++) {
		AUTO(free) char *name = string_format("%s:%u", pattern->name, nearest[i]);

		if (nearest[i] && nearest[i] != UINT32_MAX)
			consider(suggestions, arena_copy(&binary->arena, name, strlen(name)), 0);
	}
}

static void suggest_usdt(struct suggestions *suggestions, struct binary *binary,
			 const struct pattern *pattern)
{
	struct usdts all = usdt_all(binary);

	if (all.count)
		suggestions->remark = "-l 'usdt:*' lists the static probes";
	else if (!suggestions->remark)
		suggestions->remark = "there are no static probes";
	vector_each(usdt, &all)
		consider(suggestions, usdt->name, distance_to(pattern->name, false, usdt->name));
}

static void suggest_function(struct suggestions *suggestions, struct binary *binary,
			     const struct pattern *pattern)
{
	const char *stem = pattern->name + strspn(pattern->name, "*/^");
	AUTO(free) char *wanted = string_slice(stem, strcspn(stem, "*?[/$"));
	AUTO(vector_free) inlined_vector instances = { 0 };
	AUTO(map_free) struct map seen = { 0 };
	struct symbols all = symbols_all(binary);
	bool is_prefix = stem[strlen(wanted)];

	if (!*wanted)
		return;
	vector_each(symbol, &all) {
		const char *name = symbol_name(binary, symbol);

		consider(suggestions, name, distance_to(wanted, is_prefix, name));
	}
	if (!binary->soname && pattern->kind != PATTERN_INSTRUCTION)
		inlined_all(binary, &instances);
	vector_each(instance, &instances) {
		if (map_add(&seen, (uintptr_t)instance->name))
			consider(suggestions, instance->name,
				 distance_to(wanted, is_prefix, instance->name));
	}
}

/* Among the functions of the source files, which may have other names. */
static void suggest_in_source(struct suggestions *suggestions, struct binary *binary,
			      const struct pattern *pattern)
{
	struct pattern any = { .name = "*", .source = pattern->source, .is_glob = true };
	AUTO(vector_free) match_vector matches = { 0 };

	select_matches(binary, &any, &matches);
	if (matches.count)
		suggestions->remark = "that source file defines no such function";
	else if (!suggestions->remark)
		suggestions->remark = "no debug information puts a function in such a source file";
	vector_each(match, &matches)
		consider(suggestions, match->name, distance_to(pattern->name, false, match->name));
}

/* The overloads that there are, for a parameter list that picks none. */
static void suggest_overload(struct suggestions *suggestions, struct binary *binary,
			     const struct pattern *pattern)
{
	struct pattern any = *pattern;
	AUTO(vector_free) match_vector matches = { 0 };

	any.parameters = any.part = NULL;
	select_matches(binary, &any, &matches);
	vector_each(match, &matches) {
		AUTO(buffer_free) struct buffer name = { 0 };

		buffer_text(&name, match->name);
		label_add_parameters(&name, match->raw);
		consider(suggestions, arena_copy(&binary->arena, name.bytes, name.length), 0);
	}
}

void suggest_from(struct suggestions *suggestions, struct binary *binary,
		  const struct pattern *pattern)
{
	if (pattern->kind == PATTERN_LINE)
		suggest_line(suggestions, binary, pattern);
	else if (pattern->kind == PATTERN_USDT)
		suggest_usdt(suggestions, binary, pattern);
	else if (pattern->abbreviated && pattern->abbreviated->parameters)
		suggest_overload(suggestions, binary, pattern->abbreviated);
	else if (pattern->source)
		suggest_in_source(suggestions, binary, pattern);
	else
		suggest_function(suggestions, binary, pattern);
}

void suggest_describe(const struct suggestions *suggestions, struct buffer *out)
{
	if (suggestions->remark)
		buffer_format(out, "; %s", suggestions->remark);
	for (size_t i = 0; i < suggestions->count; i++) {
		const char *separator = i + 1 < suggestions->count ? ", " : " or ";

		buffer_format(out, "%s%.120s", i ? separator : "; did you mean ",
			      suggestions->names[i]);
	}
	if (suggestions->count)
		buffer_char(out, '?');
}

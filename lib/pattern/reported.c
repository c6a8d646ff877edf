// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/reported.h"

#include "base/memory.h"
#include "base/text.h"

/* Whether one path is the last components of the other. */
static bool paths_agree(const char *one, const char *other)
{
	bool is_longer = strlen(one) > strlen(other);
	const char *whole = is_longer ? one : other, *tail = is_longer ? other : one;
	const char *at = whole + strlen(whole) - strlen(tail);

	return text_equal(at, tail) && (at == whole || at[-1] == '/');
}

/* A point is named STEM:LINE or STEM+OFFSET. */
static bool point_matches(const struct pattern *pattern, const char *name)
{
	bool is_line = pattern->kind == PATTERN_LINE;
	const char *separator = strrchr(name, is_line ? ':' : '+');
	char *end;

	if (!separator || !separator[1] || strtoull(separator + 1, &end, 0) != pattern->number ||
	    *end)
		return false;

	AUTO(free) char *stem = string_format("%.*s", (int)(separator - name), name);

	return pattern_rank(pattern, stem) || (is_line && paths_agree(pattern->name, stem));
}

/* Without --pretty, only the demangler's name for a thunk has a parameter list. */
static bool name_matches(const struct pattern *pattern, const char *name)
{
	AUTO(free) char *plain = string_slice(name, pattern_unlabelled_length(name));

	return pattern_rank(pattern, name) ||
	       (!strstr(name, " thunk to ") && pattern_rank(pattern, plain));
}

bool reported_matches(const struct pattern *pattern, const struct function *function)
{
	const char *name = function->name;

	if (function->within == pattern || text_equal(pattern->text, name))
		return true;
	if (pattern->source)
		return false;
	switch (pattern->kind) {
	case PATTERN_LINE:
	case PATTERN_INSTRUCTION:
		return point_matches(pattern, name);
	case PATTERN_ADDRESS:
		return name_is_missing(name) && strtoull(name, NULL, 16) == pattern->number;
	case PATTERN_FILE_OFFSET:
		return function->file_offset == pattern->number;
	default:
		return name_matches(pattern, name);
	}
}

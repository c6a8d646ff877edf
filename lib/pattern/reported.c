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

bool reported_matches(const struct pattern *pattern, const struct function *function)
{
	const char *name = function->name;

	if (text_equal(pattern->text, name))
		return true;
	switch (pattern->kind) {
	case PATTERN_LINE:
	case PATTERN_INSTRUCTION:
		return point_matches(pattern, name);
	case PATTERN_ADDRESS:
		return name_is_missing(name) && strtoull(name, NULL, 16) == pattern->number;
	case PATTERN_FILE_OFFSET:
		return function->file_offset == pattern->number;
	default:
		return pattern_rank(pattern, name);
	}
}

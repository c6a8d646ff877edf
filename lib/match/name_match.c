// SPDX-License-Identifier: GPL-2.0-or-later
#include "match/name_match.h"

#include "base/memory.h"
#include "base/text.h"
#include "process/file_names.h"

static bool file_fits(const struct function *function, const char *wanted)
{
	return function->binary ? file_names_match(wanted, function->binary)
				: file_names_match_saved(wanted, function->object ?: "");
}

/* Whether one path is the last components of the other. */
static bool paths_agree(const char *one, const char *other)
{
	bool is_longer = strlen(one) > strlen(other);
	const char *whole = is_longer ? one : other, *tail = is_longer ? other : one;
	const char *at = whole + strlen(whole) - strlen(tail);

	return text_equal(at, tail) && (at == whole || at[-1] == '/');
}

/* A point is named STEM:LINE or STEM+OFFSET. */
static bool point_fits(const struct pattern *pattern, const char *name)
{
	bool is_line = pattern->kind == PATTERN_LINE;
	const char *joint = strrchr(name, is_line ? ':' : '+');
	char *end;

	if (!joint || !joint[1] || strtoull(joint + 1, &end, 0) != pattern->number || *end)
		return false;

	AUTO(free) char *stem = string_format("%.*s", (int)(joint - name), name);

	return pattern_fit(pattern, stem) || (is_line && paths_agree(pattern->name, stem));
}

static bool place_fits(const struct function *function, const struct pattern *pattern)
{
	const char *name = function->name;

	if (text_equal(pattern->text, name))
		return true;
	switch (pattern->kind) {
	case PATTERN_LINE:
	case PATTERN_INSTRUCTION:
		return point_fits(pattern, name);
	case PATTERN_ADDRESS:
		return name_is_missing(name) && strtoull(name, NULL, 16) == pattern->number;
	case PATTERN_FILE_OFFSET:
		return function->file_offset == pattern->number;
	default:
		return pattern_fit(pattern, name);
	}
}

bool name_match_function(const struct function *function, const struct pattern *pattern)
{
	return place_fits(function, pattern) &&
	       (!pattern->file || file_fits(function, pattern->file));
}

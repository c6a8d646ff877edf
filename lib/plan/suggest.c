// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/suggest.h"

#include <sys/param.h>

#include "base/text.h"
#include "binary/symbols.h"

enum {
	MOST_EDITS = 2,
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
	size_t length = strlen(wanted), limit = length < 5 ? 1 : MOST_EDITS;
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
	if (suggestions->count < MOST_SUGGESTIONS)
		suggestions->names[suggestions->count++] = name;
}

void suggest_from(struct suggestions *suggestions, struct binary *binary,
		  const struct pattern *pattern)
{
	const char *stem = pattern->name + strspn(pattern->name, "*/^");
	AUTO(free) char *wanted = string_slice(stem, strcspn(stem, "*?[/$"));
	struct symbols all = symbols_all(binary);

	if (!*wanted)
		return;
	vector_each(symbol, &all) {
		const char *name = symbol_name(binary, symbol);

		consider(suggestions, name, distance_to(wanted, stem[strlen(wanted)], name));
	}
}

void suggest_describe(const struct suggestions *suggestions, struct buffer *out)
{
	for (size_t i = 0; i < suggestions->count; i++) {
		const char *joint = i + 1 < suggestions->count ? ", " : " or ";

		buffer_format(out, "%s%.120s", i ? joint : "; did you mean ",
			      suggestions->names[i]);
	}
	if (suggestions->count)
		buffer_char(out, '?');
}

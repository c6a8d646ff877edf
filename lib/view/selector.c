// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/selector.h"

#include "match/name_match.h"

bool selector_has(struct selector *selector, const struct function *function)
{
	static const bool verdicts[] = { false, true };
	const bool *known = map_get(&selector->verdicts, (uintptr_t)function);
	bool fits = false;

	if (known)
		return *known;
	vector_each(pattern, selector->patterns) {
		if (name_match_function(function, pattern)) {
			map_add(&selector->used, (uintptr_t)pattern);
			fits = true;
		}
	}
	map_put(&selector->verdicts, (uintptr_t)function, (void *)&verdicts[fits]);
	return fits;
}

void selector_warn_unused(const struct selector *selector, const struct tally *tally,
			  const char *prefix)
{
	vector_each(pattern, selector->patterns) {
		if (!map_get(&selector->used, (uintptr_t)pattern))
			tally_warn(tally, "%s'%.200s' matches the name of no call in the trace",
				   prefix, pattern->text);
	}
}

void selector_free(struct selector *selector)
{
	map_free(&selector->verdicts);
	map_free(&selector->used);
}

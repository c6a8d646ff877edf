// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/function_set.h"

#include "pattern/reported.h"
#include "process/file_match.h"

bool function_set_has(struct function_set *set, const struct function *function)
{
	static const bool answers[] = { false, true };

	if (!set->patterns || !set->patterns->count)
		return false;

	const bool *known = map_get(&set->cache, (uintptr_t)function);
	bool has_match = false;

	if (known)
		return *known;
	vector_each(pattern, set->patterns) {
		if (reported_matches(pattern, function) &&
		    (!pattern->file || file_match_function(pattern->file, function))) {
			map_add(&set->used, (uintptr_t)pattern);
			has_match = true;
		}
	}
	map_put(&set->cache, (uintptr_t)function, (void *)&answers[has_match]);
	return has_match;
}

bool function_set_has_used(const struct function_set *set, const struct pattern *pattern)
{
	return map_get(&set->used, (uintptr_t)pattern);
}

void function_set_free(struct function_set *set)
{
	map_free(&set->cache);
	map_free(&set->used);
}

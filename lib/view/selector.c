// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/selector.h"

#include <fnmatch.h>

#include "base/text.h"

/* A name stands for its versions too: libc fits libc.so.6, but not libcap.so.2. */
static bool file_fits(const char *wanted, const char *path)
{
	const char *name = text_basename(path);

	if (strchr(wanted, '/'))
		return fnmatch(wanted, path, 0) == 0 || text_equal(text_basename(wanted), name);
	return fnmatch(wanted, name, 0) == 0 ||
	       (text_starts(name, wanted) && strchr(".-", name[strlen(wanted)]));
}

bool selector_has(struct selector *selector, const struct function *function)
{
	static const bool verdicts[] = { false, true };
	const bool *known = map_get(&selector->verdicts, (uintptr_t)function);
	bool fits = false;

	if (known)
		return *known;
	vector_each(pattern, selector->patterns) {
		if (pattern_fit(pattern, function->name) &&
		    (!pattern->file || file_fits(pattern->file, function->object ?: ""))) {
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

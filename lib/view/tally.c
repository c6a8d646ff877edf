// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/tally.h"

#include "base/text.h"

void tally_warn_untimed(const struct tally *tally, uint64_t calls, const char *consequence)
{
	if (calls)
		tally_warn(tally, "%ju call%s had no duration (tail call, or no return seen): %s",
			   (uintmax_t)calls, plural(calls), consequence);
}

void tally_warn_unused(const struct tally *tally, const struct function_set *set,
		       const char *prefix)
{
	vector_each(pattern, set->patterns) {
		if (!function_set_has_used(set, pattern))
			tally_warn(tally, "%s'%.200s' matches the name of no call in the trace",
				   prefix, pattern->text);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/tally.h"

#include "base/text.h"

void tally_warn_untimed(const struct tally *tally, uint64_t calls, const char *consequence)
{
	if (calls)
		tally_warn(tally, "%ju call%s had no duration (tail call, or no return seen): %s",
			   (uintmax_t)calls, plural(calls), consequence);
}

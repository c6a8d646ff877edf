// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/time_units.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"

uint64_t time_unit_ns(const char *text, size_t *length)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 },	       { "us", MICROSECOND },  { "\xc2\xb5s", MICROSECOND },
		{ "ms", MILLISECOND }, { "s", SECOND },	       { "min", 60 * SECOND },
		{ "m", 60 * SECOND },  { "h", 3600 * SECOND },
	};

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		*length = strlen(units[i].name);
		if (text_starts(text, units[i].name))
			return units[i].ns;
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "quantity.h"

#include <ctype.h>
#include <errno.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/time_units.h"

bool quantity_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *out,
			  struct error *err)
{
	static const char suffixes[] = "KMG";
	char *rest;

	errno = 0;

	uint64_t number = strtoull(text, &rest, 10);
	const char *suffix = *rest ? strchr(suffixes, toupper((unsigned char)*rest)) : NULL;
	int shift = suffix ? 10 * (int)(suffix - suffixes + 1) : 0;

	if (!isdigit((unsigned char)*text) || rest[suffix != NULL])
		return fail(err, "expected a whole number");
	if (errno || number > most >> shift)
		return fail(err, "the most is %ju", (uintmax_t)most);
	*out = number << shift;
	return *out >= least || fail(err, "the least is %ju", (uintmax_t)least);
}

bool quantity_parse_time(const char *text, uint64_t *out_ns, struct error *err)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *rest;
	size_t length = 0;
	double ns =
		strtod(text, &rest) * (double)(*unit ? time_unit_ns(unit, &length) : SECOND) + 0.5;

	if (rest == unit && length == strlen(unit) && ns >= 1 && ns < 1e18) {
		*out_ns = (uint64_t)ns;
		return true;
	}
	return fail(err, "expected a time above zero, such as 500ms or 10s");
}

bool quantity_parse_percent(const char *text, uint64_t *out_ppm, struct error *err)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *rest;
	double ppm = strtod(text, &rest) * 1e4 + 0.5;

	if (rest == unit && !unit[*unit == '%'] && ppm >= 1 && ppm < 1e12) {
		*out_ppm = (uint64_t)ppm;
		return true;
	}
	return fail(err, "expected a percentage of at least 0.0001, such as 2 or 0.5");
}

bool quantity_parse_choice(const char *text, const char *choices, unsigned *out, struct error *err)
{
	const char *rest = choices;

	for (*out = 0; *rest; ++*out) {
		size_t length = strcspn(rest, "|");

		if (strncmp(text, rest, length) == 0 && !text[length])
			return true;
		rest += length + (rest[length] == '|');
	}
	return fail(err, "expected one of %s", choices);
}

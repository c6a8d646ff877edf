// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/go_time.h"

#include <time.h>

#include "arch/location.h"
#include "base/text.h"
#include "dwarf/go_kinds.h"

enum {
	SECOND_NS = 1000000000,
	NANOSECOND_BITS = 30,
};

/* In seconds since the year 1. */
#define YEAR_1885 INT64_C(59453308800)
#define YEAR_1970 INT64_C(62135596800)
#define YEAR_10000 INT64_C(315537897600)

/* The digits of part / unit after the point, if there are any. */
static void add_fraction(struct buffer *out, uint64_t part, uint64_t unit)
{
	if (part)
		buffer_char(out, '.');
	for (; part; part %= unit) {
		unit /= 10;
		buffer_char(out, (char)('0' + part / unit));
	}
}

static struct value name_of(const struct buffer *text, struct arena *arena)
{
	return value_of_text(VALUE_NAME, arena_copy(arena, text->bytes, text->length));
}

struct value go_time_duration(int64_t duration_ns, struct arena *arena)
{
	static const char *const suffixes[] = { "s", "ms", "µs", "ns" };
	AUTO(buffer_free) struct buffer text = { 0 };
	uint64_t rest = duration_ns < 0 ? -(uint64_t)duration_ns : (uint64_t)duration_ns;
	uint64_t minutes = rest / SECOND_NS / 60, unit = SECOND_NS;
	size_t suffix = 0;

	for (; rest && rest < unit; unit /= 1000)
		suffix++;
	buffer_text(&text, duration_ns < 0 ? "-" : "");
	if (minutes >= 60)
		buffer_format(&text, "%juh", (uintmax_t)minutes / 60);
	if (minutes)
		buffer_format(&text, "%jum", (uintmax_t)minutes % 60);
	rest -= minutes * 60 * SECOND_NS;
	buffer_unsigned(&text, rest / unit);
	add_fraction(&text, rest % unit, unit);
	buffer_text(&text, suffixes[suffix]);
	return name_of(&text, arena);
}

bool go_time_is_time(const struct type *type)
{
	return go_kind_has_members(type, "wall ext loc") && type->size == 3 * WORD &&
	       text_equal(type->members[2].type->name ?: "", "*time.Location");
}

/* With a monotonic reading in `ext`, which the top bit tells, `wall` has the seconds too. */
bool go_time_instant(uint64_t wall, int64_t ext, struct arena *arena, struct value *out)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	int64_t seconds =
		wall >> 63 ? YEAR_1885 + (int64_t)(wall << 1 >> (NANOSECOND_BITS + 1)) : ext;
	uint64_t nanoseconds = wall & ((1u << NANOSECOND_BITS) - 1);
	struct tm date;

	if (seconds < 0 || seconds >= YEAR_10000 || nanoseconds >= SECOND_NS ||
	    !gmtime_r(&(time_t){ seconds - YEAR_1970 }, &date))
		return false;
	buffer_format(&text, "%04d-%02d-%02dT%02d:%02d:%02d", date.tm_year + 1900, date.tm_mon + 1,
		      date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
	add_fraction(&text, nanoseconds, SECOND_NS);
	buffer_char(&text, 'Z');
	*out = name_of(&text, arena);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/time_values.h"

#include "base/clock.h"
#include "base/text.h"
#include "dwarf/class_info.h"
#include "values/builtin.h"
#include "values/computed.h"
#include "values/cxx_layouts.h"

const struct type nanoseconds_type = { TYPE_INTEGER, .is_signed = true, .name = "dur", .size = WORD,
				       .alignment = WORD };

/* Whole seconds, and a fraction. */
static const struct split_time {
	const char *name;
	const char *seconds;
	const char *fraction;
	uint64_t fraction_ns;
} split_times[] = {
	{ "timespec", "tv_sec", "tv_nsec", 1 },
	{ "timeval", "tv_sec", "tv_usec", MICROSECOND },
	{ "Duration", "secs", "nanos", 1 },
	{ "Duration", "secs", "nanos.__0", 1 },
};

static struct lvalue scale(const struct lvalue *value, char sign, uint64_t factor,
			   struct arena *arena)
{
	struct lvalue number = lvalue_number(builtin_type("u64"), (int64_t)factor);

	return factor == 1 ? *value : computed_arithmetic(value, sign, &number, arena);
}

static bool find_integer(const struct lvalue *whole, const char *path, struct lvalue *out)
{
	struct member member;

	if (!type_member_at(whole->type, path, &member) || member.type->kind != TYPE_INTEGER)
		return false;
	*out = lvalue_member(whole, &member);
	return true;
}

static bool join_split(const struct lvalue *value, struct arena *arena, struct lvalue *out)
{
	for (const struct split_time *split = split_times;
	     split < split_times + COUNT_OF(split_times); split++) {
		struct lvalue seconds, fraction;

		if ((!text_equal(value->type->name ?: "", split->name) &&
		     !text_equal(class_name(value->type), split->name)) ||
		    !find_integer(value, split->seconds, &seconds) ||
		    !find_integer(value, split->fraction, &fraction))
			continue;
		seconds = scale(&seconds, '*', SECOND, arena);
		fraction = scale(&fraction, '*', split->fraction_ns, arena);
		*out = computed_arithmetic(&seconds, '+', &fraction, arena);
		return true;
	}
	return false;
}

static bool scale_ticks(const struct lvalue *value, struct arena *arena, struct lvalue *out)
{
	struct cxx_object object;
	uint64_t numerator, denominator;

	if (!cxx_recognise(value, &object) || object.kind != CXX_DURATION)
		return false;

	const struct type *period = type_argument(object.whole.type, 1);
	struct lvalue ticks = cxx_member(&object, 0);

	if ((ticks.type->kind != TYPE_INTEGER && ticks.type->kind != TYPE_FLOAT) || !period ||
	    !class_value_argument(period, 0, &numerator) ||
	    !class_value_argument(period, 1, &denominator) || !denominator ||
	    numerator > UINT64_MAX / SECOND)
		return false;
	numerator *= SECOND;
	if (numerator % denominator == 0) {
		numerator /= denominator;
		denominator = 1;
	}
	ticks = scale(&ticks, '*', numerator, arena);
	*out = scale(&ticks, '/', denominator, arena);
	return true;
}

bool time_values_ns(const struct lvalue *value, struct arena *arena, struct lvalue *out)
{
	struct lvalue time = *value;

	if (time.type->kind == TYPE_POINTER)
		time = lvalue_pointee(value, 0, class_definition(type_target(value->type)));
	if (time.type != &nanoseconds_type && !(time.type->kind == TYPE_INTEGER &&
						text_equal(time.type->name ?: "", "time.Duration")))
		return join_split(&time, arena, out) || scale_ticks(&time, arena, out);
	*out = time;
	return true;
}

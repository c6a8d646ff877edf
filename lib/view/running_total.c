// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/running_total.h"

#include <math.h>

#include "base/vector.h"

static void add_integer(struct running_total *total, __int128 number)
{
	total->has_overflowed |= __builtin_add_overflow(total->integer, number, &total->integer);
}

static bool add_number(struct running_total *total, const struct value *value)
{
	switch (value->kind) {
	case VALUE_REGISTER:
		add_integer(total, (int64_t)value->integer);
		return true;
	case VALUE_UNSIGNED:
		total->has_overflowed |= value->integer < 0;
		add_integer(total, value->integer);
		return true;
	case VALUE_SIGNED:
	case VALUE_BOOL:
	case VALUE_CHAR:
		add_integer(total, value->integer);
		return true;
	case VALUE_FLOAT:
		if (!isfinite(value->real))
			return false;
		total->real += value->real;
		total->has_reals = true;
		total->has_overflowed |= !isfinite(total->real);
		return true;
	default:
		return false;
	}
}

bool running_total_add(struct running_total *total, const struct value *value)
{
	bool is_added = value && add_number(total, value);

	total->added += is_added;
	total->left_out += !is_added;
	return is_added;
}

struct value running_total_value(const struct running_total *total)
{
	if (total->has_overflowed)
		return value_of_text(VALUE_UNAVAILABLE, "overflow");
	if (!total->added)
		return value_of_text(VALUE_UNAVAILABLE, "no call had a number");
	if (total->has_reals)
		return (struct value){ .kind = VALUE_FLOAT,
				       .real = total->real + (double)total->integer };
	return (struct value){ .kind = VALUE_SIGNED, .integer = total->integer };
}

int running_total_compare(const struct running_total *a, const struct running_total *b)
{
	if (a->has_overflowed || b->has_overflowed)
		return ORDER(b->has_overflowed, a->has_overflowed);
	if (!a->added || !b->added)
		return ORDER(!a->added, !b->added);
	return ORDER(b->real + (double)b->integer, a->real + (double)a->integer)
		       ?: ORDER(b->integer, a->integer);
}

char *running_total_refusal(const struct value *value)
{
	if (!value)
		return string_copy("no such value");
	if (value->kind == VALUE_UNAVAILABLE)
		return string_slice(value->text.bytes, value->text.length);
	return string_copy(value->kind == VALUE_FLOAT ? "not finite" : "not a number");
}

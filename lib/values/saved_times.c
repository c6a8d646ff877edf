// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/saved_times.h"

#include "base/text.h"
#include "values/saved_parts.h"

static bool is_whole_number(const struct value *value)
{
	return (value->kind == VALUE_SIGNED && value->integer >= INT64_MIN &&
		value->integer <= INT64_MAX) ||
	       (value->kind == VALUE_UNSIGNED && (unsigned __int128)value->integer <= UINT64_MAX);
}

static bool join_split(struct values parts, __int128 *ns)
{
	static const struct {
		const char *seconds, *fraction;
		uint64_t fraction_ns;
	} forms[] = {
		{ "tv_sec", "tv_nsec", 1 },
		{ "tv_sec", "tv_usec", MICROSECOND },
		{ "secs", "nanos", 1 },
	};

	for (size_t i = 0; parts.count == 2 && i < COUNT_OF(forms); i++) {
		const struct value *seconds = &parts.items[0], *fraction = &parts.items[1];

		if (!text_equal(seconds->name, forms[i].seconds) ||
		    !text_equal(fraction->name, forms[i].fraction))
			continue;
		if (fraction->kind == VALUE_STRUCT && fraction->parts.count == 1)
			fraction = fraction->parts.items;
		if (!is_whole_number(seconds) || !is_whole_number(fraction))
			return false;
		*ns = seconds->integer * SECOND + fraction->integer * forms[i].fraction_ns;
		return true;
	}
	return false;
}

/* It is spelled as in a condition. */
static bool parse_time(const char *text, __int128 *ns)
{
	AUTO(arena_free) struct arena arena = { 0 };
	const struct expr *test;
	struct error unused;

	if (!expr_parse_condition(text, &arena, &test, &unused) || test->kind != EXPR_COMPARE ||
	    test->left->kind != EXPR_TIME || test->right->kind != EXPR_NIL)
		return false;
	*ns = test->left->integer;
	return true;
}

bool saved_times_convert(struct value *value)
{
	__int128 ns;

	if (value->kind == VALUE_STRUCT
		    ? join_split(value->parts, &ns)
		    : value->kind == VALUE_NAME && parse_time(value->text.bytes, &ns))
		*value = (struct value){ .kind = VALUE_SIGNED, .is_time = true, .integer = ns };
	return value->is_time;
}

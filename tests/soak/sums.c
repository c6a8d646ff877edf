// SPDX-License-Identifier: GPL-2.0-or-later
/* The traced functions. Each result is held against code that is not traced. */
#include <stdlib.h>

#include "churn.h"

enum {
	DEEPEST = 8
};

TRACED unsigned work_leaf(unsigned value)
{
	return value * 3 + 1;
}

TRACED unsigned work_tail(unsigned value)
{
	return work_leaf(value + 1);
}

TRACED unsigned work_nested(unsigned value, unsigned depth)
{
	return depth ? work_leaf(work_nested(value, depth - 1)) ^ depth : value;
}

TRACED unsigned work_text(const char *text)
{
	return strtoul(text, NULL, 10) + 1;
}

TRACED double work_real(double value)
{
	return value * 0.5 + 1;
}

void check_sums(unsigned value)
{
	value %= 1000000;

	unsigned depth = value % DEEPEST, nested = value;
	char text[8] = "";

	for (unsigned level = 1; level <= depth; level++)
		nested = (nested * 3 + 1) ^ level;
	for (unsigned place = 6, rest = value; place--; rest /= 10)
		text[place] = (char)('0' + rest % 10);
	CHECK(work_leaf(value) == value * 3 + 1);
	CHECK(work_tail(value) == value * 3 + 4);
	CHECK(work_nested(value, depth) == nested);
	CHECK(work_text(text) == value + 1);
	CHECK(work_real(2.0 * value) == value + 1);
}

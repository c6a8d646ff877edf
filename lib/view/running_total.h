// SPDX-License-Identifier: GPL-2.0-or-later
/* The sum of the values of one --total. Integers are added exactly. A zeroed one is empty. */
#pragma once

#include "trace/value.h"

struct running_total {
	__int128 integer;
	double real; /* the floats, apart from the integers */
	uint64_t added;
	uint64_t left_out; /* values that were unavailable, or no numbers */
	bool has_reals;
	bool has_overflowed;
};

/* False if it is left out. `value` may be NULL. */
bool running_total_add(struct running_total *total, const struct value *value);

/* The sum, which is unavailable if nothing was added or it has overflowed. */
struct value running_total_value(const struct running_total *total);

/* The larger comes first, and one that has overflowed before all. */
int running_total_compare(const struct running_total *a, const struct running_total *b);

/* Why running_total_add() left this out. The caller frees it. */
char *running_total_refusal(const struct value *value);

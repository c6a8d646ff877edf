// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The values of --by and --total in a live trace. A view that takes them shows no others, so they
 * travel as a call's arguments and as its `after`, through every stage that keeps those. Each is
 * named #N: N counts those of --by from 0, and then those of --total.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GROUPING_FORMAT "#%zu"

/* The N of such a name, or SIZE_MAX. */
static inline size_t grouping_index(const char *name)
{
	size_t index = 0;

	if (*name != '#')
		return SIZE_MAX;
	while (*++name)
		index = index * 10 + (size_t)(*name - '0');
	return index;
}

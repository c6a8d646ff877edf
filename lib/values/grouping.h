// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The values of --by and --total in a live trace. A view that takes them shows no others, so they
 * travel, in order, as a call's arguments and as its `after`, through every stage that keeps those.
 * The name of each tells its index, which counts those of --by and then those of --total.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	MAX_GROUPINGS = 64
};

struct grouping_name {
	char text[3];
};

static inline struct grouping_name grouping_name_of(size_t index)
{
	return (struct grouping_name){ { '#', (char)('0' + index) } };
}

static inline bool grouping_has_name(size_t index, const char *name)
{
	return name[0] == '#' && name[1] == grouping_name_of(index).text[1];
}

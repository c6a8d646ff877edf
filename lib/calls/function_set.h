// SPDX-License-Identifier: GPL-2.0-or-later
/* The reported functions that any of some patterns match, in a live or a saved trace. */
#pragma once

#include "base/map.h"
#include "pattern/pattern.h"
#include "trace/event.h"

/* Give it its patterns, and zero the rest. */
struct function_set {
	const pattern_vector *patterns; /* may be NULL */
	struct map cache;		/* function -> whether any pattern matches it */
	struct map used;		/* the patterns that have matched */
};

bool function_set_has(struct function_set *set, const struct function *function);

/* Whether one of its patterns has matched any function that was asked about. */
bool function_set_has_used(const struct function_set *set, const struct pattern *pattern);

void function_set_free(struct function_set *set);

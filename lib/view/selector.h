// SPDX-License-Identifier: GPL-2.0-or-later
/* Patterns against the functions of a trace, which are known only by name and file. */
#pragma once

#include "base/map.h"
#include "pattern/pattern.h"
#include "trace/event.h"
#include "view/tally.h"

/* Give it its patterns, and zero the rest. */
struct selector {
	const pattern_vector *patterns;
	struct map verdicts; /* function -> whether any pattern fits */
	struct map used;     /* the patterns that have fitted */
};

bool selector_has(struct selector *selector, const struct function *function);

/* Names each pattern that has fitted nothing, after `prefix`. */
void selector_warn_unused(const struct selector *selector, const struct tally *tally,
			  const char *prefix);
void selector_free(struct selector *selector);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --span: makes one call of the time from a BEGIN to the next END of its thread or task. A BEGIN
 * counts from its entry, and an END at its return. Neither is passed on itself.
 */
#pragma once

#include "pattern/span_pattern.h"
#include "view/tally.h"

enum {
	MAX_OPEN_SPANS = 100000,
	MAX_SPAN_DEPTH = 1000 /* of one span, in one thread or task */
};

/* What these point to must outlive the sink. */
struct span_options {
	const span_vector *spans;
	/* For a saved trace, whose functions have no marks: the other calls that are to be kept. */
	const pattern_vector *patterns, *within;
};

/* Besides the events of a trace, it takes the ends of threads and the execs. */
struct sink *span_pairing_new(struct sink *next, struct span_options options, struct tally *tally);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Applies patterns, -N and --for to a saved trace. Its output must go through trace/repair.h. */
#pragma once

#include "pattern/pattern.h"
#include "trace/event.h"
#include "view/tally.h"

struct replay_filter_options {
	const pattern_vector *patterns; /* none means all */
	const pattern_vector *within;	/* these are kept as well */
	const pattern_vector *exclusions;
	uint64_t duration_ns; /* 0 for no limit */
	bool wants_stacks;    /* it is then worth a warning if there are none */
	bool wants_cpu;	      /* likewise */
};

/* After the duration it marks the tally as satisfied. Once that is, it passes only the end. */
struct sink *replay_filter_new(struct sink *next, struct replay_filter_options options,
			       struct tally *tally);

/* --no-args, which comes after whatever tests the values. */
struct sink *replay_no_args_new(struct sink *next);

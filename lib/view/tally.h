// SPDX-License-Identifier: GPL-2.0-or-later
/* The counts and warnings that the stages of a view share with the session. */
#pragma once

#include <stdint.h>

#include "base/reporter.h"
#include "calls/function_set.h"

struct tally {
	struct reporter *reporter; /* for what the view has to say; may be NULL */
	uint64_t calls;		   /* with the points that were asked for by a pattern */
	uint64_t lost;
	uint64_t armed_ns;    /* before this time in the trace, only some of the probes were on */
	bool has_only_points; /* set by whoever knows, before the start, that no call can come */
	bool is_satisfied;    /* -n has what it wanted */
	bool has_failed;      /* a stage has reported an error */
};

#define tally_warn(tally, ...)                                                  \
	do {                                                                    \
		if ((tally)->reporter)                                          \
			report((tally)->reporter, REPORT_WARNING, __VA_ARGS__); \
	} while (0)

/* Says, unless there were none, that so many calls had no duration, and what came of that. */
void tally_warn_untimed(const struct tally *tally, uint64_t calls, const char *consequence);

/* Names each pattern that has matched nothing, after `prefix`. */
void tally_warn_unused(const struct tally *tally, const struct function_set *set,
		       const char *prefix);

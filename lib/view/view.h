// SPDX-License-Identifier: GPL-2.0-or-later
/* Puts together the filters and the format that the user asked for. */
#pragma once

#include "pattern/span_pattern.h"
#include "plan/plan_options.h"
#include "view/columns.h"
#include "view/limit.h"
#include "view/output.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_CHROME
};
enum when {
	WHEN_AUTO, /* on a terminal */
	WHEN_ALWAYS,
	WHEN_NEVER
};

struct view_options {
	const span_vector *spans; /* NULL if there are none; their sink comes before the view */

	/* The filters. */
	pattern_vector within; /* keep only calls of these functions, and those inside them */
	uint64_t levels;       /* 0 for all */
	uint64_t slower_ns;    /* 0 for all */
	uint64_t max_calls;    /* 0 for no limit */
	uint64_t last;	       /* 0 for all */
	enum only only;
	bool counts_all_points; /* no function is traced, so -n counts kernel points and samples */

	/* What takes the place of the calls. */
	bool wants_leaks;
	bool is_summary;
	bool has_histograms;
	bool by_stack;
	bool is_top;
	struct display *display;	    /* for that, if there is a terminal */
	const struct value_options *values; /* for --by and --total; may be NULL */
	uint64_t interval_ns;		    /* 0 for one summary, at the end */

	enum format format;
	enum when color;
	struct columns columns; /* of text lines */
	bool has_time_of_day;
	bool has_cpu;
};

/* Whether it needs the names of threads. */
bool view_shows_comm(const struct view_options *options);

/* It takes a start, the other events, and an end. All three arguments must outlive it. */
struct sink *view_new(const struct view_options *options, struct output *output,
		      struct tally *tally);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * -c and its kin: a row for each function or group, written at the end of the trace or of each
 * interval. A call belongs to the interval in which it ends.
 */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "view/tally.h"

enum {
	DISPLAY_FORMS = 3
};

/* Where --top shows each table in place of the one before. */
struct display {
	/* The same lines with ever fewer columns. It takes over the buffers. */
	void (*show)(struct display *display, struct buffer forms[DISPLAY_FORMS]);
	/* No table follows. False if the user has seen none. */
	bool (*end)(struct display *display);
};

struct summary_style {
	bool is_json;
	bool has_histograms;
	bool is_terminal;
	bool has_time_of_day;
	bool by_stack;
	size_t total_count;
	uint64_t interval_ns;	 /* 0 for none */
	struct display *display; /* NULL to write each table to the output */
};

struct sink *summary_new(struct buffer *out, struct summary_style style, const struct tally *tally);

// SPDX-License-Identifier: GPL-2.0-or-later
/* -c and --hist: a row for each function, written when the trace ends. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "view/tally.h"

struct summary_style {
	bool is_json;
	bool has_histograms;
	bool is_terminal;
};

struct sink *summary_new(struct buffer *out, struct summary_style style, const struct tally *tally);

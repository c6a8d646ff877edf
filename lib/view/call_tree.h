// SPDX-License-Identifier: GPL-2.0-or-later
/* The call tree, for people and for awk. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "trace/event.h"

/* How long an entry waits for its exit, to share a line with it. */
#define CALL_TREE_MAX_HOLD_NS (20 * MILLISECOND)

struct call_tree_style {
	bool is_terminal; /* a header, and durations with units */
	bool has_color;
	bool has_time_of_day;
};

struct sink *call_tree_new(struct buffer *out, struct call_tree_style style);

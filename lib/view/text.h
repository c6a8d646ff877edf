// SPDX-License-Identifier: GPL-2.0-or-later
/* The call tree, for people and for awk. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"

struct text_style {
	bool is_terminal; /* a header, and durations with units */
	bool has_color;
	bool has_time_of_day;
};

struct sink *text_new(struct buffer *out, struct text_style style);

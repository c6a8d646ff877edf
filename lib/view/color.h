// SPDX-License-Identifier: GPL-2.0-or-later
/* The colours of text, as ANSI escape codes. */
#pragma once

#include "base/buffer.h"

enum color {
	COLOR_PLAIN,
	COLOR_DIM,
	COLOR_NAME,
	COLOR_VALUE,
	COLOR_ALARM
};

static inline void color_set(struct buffer *out, bool has_color, enum color color)
{
	static const char *const codes[] = { "\033[0m", "\033[2m", "\033[1m", "\033[36m",
					     "\033[31m" };

	if (has_color)
		buffer_text(out, codes[color]);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Any of the views, with a check of what it writes. */
#pragma once

#include "fuzz.h"
#include "view/view.h"

struct screen {
	struct view_options options;
	struct value_options values;
	struct output output;
	struct tally tally;
};

/* Two bytes choose the options. Returns the view, for the caller to free. */
struct sink *screen_open(struct screen *screen, struct input *input);

/* After the view's end: the output must have no control codes, and JSON must be valid. */
void screen_close(struct screen *screen);

void screen_check_text(const struct buffer *text);

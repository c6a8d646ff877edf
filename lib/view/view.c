// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/view.h"

#include <stdlib.h>

#include "base/text.h"
#include "trace/json_write.h"
#include "view/text.h"

static bool wants_color(enum color_when when, const struct output *output)
{
	if (when != COLOR_AUTO)
		return when == COLOR_ALWAYS;
	return output->is_terminal && !*(getenv("NO_COLOR") ?: "") &&
	       !text_equal(getenv("TERM") ?: "", "dumb");
}

static struct sink *format_new(const struct view_options *options, struct output *output)
{
	struct text_style style = {
		.is_terminal = output->is_terminal,
		.has_color = wants_color(options->color, output),
		.has_time_of_day = options->has_time_of_day,
	};

	if (options->format == FORMAT_JSON)
		return json_writer_new(&output->pending);
	return text_new(&output->pending, style);
}

struct sink *view_new(const struct view_options *options, struct output *output,
		      struct tally *tally)
{
	return gate_new(format_new(options, output), options->only, options->most_calls, tally);
}

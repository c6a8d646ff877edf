// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/view.h"

#include <stdlib.h>

#include "base/text.h"
#include "view/by_values.h"
#include "view/call_tree.h"
#include "view/chrome.h"
#include "view/folded.h"
#include "view/last.h"
#include "view/leaks.h"
#include "view/slower.h"
#include "view/stack_counts.h"
#include "view/summary.h"
#include "view/tree_filter.h"
#include "json/write.h"

static bool wants_color(enum when when, const struct output *output)
{
	if (when != WHEN_AUTO)
		return when == WHEN_ALWAYS;
	return output->is_terminal && !*(getenv("NO_COLOR") ?: "") &&
	       !text_equal(getenv("TERM") ?: "", "dumb");
}

static size_t total_count(const struct view_options *options)
{
	return options->values ? options->values->totals.count : 0;
}

static struct sink *stream_new(const struct view_options *options, struct output *output,
			       const struct tally *tally)
{
	struct column_style style = {
		.columns = options->columns,
		.has_cpu = options->has_cpu,
		.is_terminal = output->is_terminal,
		.has_color = wants_color(options->color, output),
		.has_time_of_day = options->has_time_of_day,
	};

	switch (options->format) {
	case FORMAT_JSON:
		return json_writer_new(&output->pending);
	case FORMAT_FOLDED:
		return folded_new(&output->pending, total_count(options), tally);
	case FORMAT_CHROME:
		return chrome_new(&output->pending, tally);
	default:
		return call_tree_new(&output->pending, style);
	}
}

bool view_shows_comm(const struct view_options *options)
{
	if (options->is_summary || options->wants_leaks)
		return false;
	return options->format == FORMAT_JSON || options->format == FORMAT_CHROME ||
	       columns_have(&options->columns, COLUMN_COMM);
}

struct sink *view_new(const struct view_options *options, struct output *output,
		      struct tally *tally)
{
	struct summary_style summary = {
		.is_json = options->format == FORMAT_JSON,
		.has_histograms = options->has_histograms,
		.is_terminal = output->is_terminal,
		.has_time_of_day = options->has_time_of_day,
		.by_stack = options->by_stack,
		.total_count = total_count(options),
		.interval_ns = options->interval_ns,
		.display = options->display,
	};
	struct limit_options limit = { options->only, options->max_calls,
				       options->counts_all_points };

	if (options->wants_leaks)
		return limit_new(leaks_new(&output->pending, options->format == FORMAT_JSON, tally),
				 limit, tally);

	/* From the last stage to the first. */
	struct sink *sink = options->is_summary ? summary_new(&output->pending, summary, tally)
						: stream_new(options, output, tally);

	if (options->format == FORMAT_TEXT && !options->is_summary)
		sink = sample_counts_new(sink, &output->pending, output->is_terminal);
	if (options->last)
		sink = last_new(sink, options->last, tally);
	sink = by_values_new(sink, options->values, tally);
	sink = limit_new(sink, limit, tally);
	if (options->slower_ns)
		sink = slower_new(sink, options->slower_ns, tally);
	if (options->within.count || options->levels)
		sink = tree_filter_new(sink, &options->within, options->levels, tally);
	return sink;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary_table.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/text.h"
#include "trace/intern.h"
#include "view/text_value.h"
#include "json/write.h"

enum {
	TIMES = 6,
	CALLS_WIDTH = 9,
	BAR_WIDTH = 40
};

static const char *const time_names[TIMES] = { "total", "self", "min", "p50", "p99", "max" };

struct times {
	uint64_t ns[TIMES];
};

static struct times times_of(const struct summary_row *row)
{
	const struct histogram *durations = &row->durations;

	if (!durations->count)
		return (struct times){ 0 };
	return (struct times){ { row->total_ns, row->self_ns, durations->min,
				 histogram_percentile(durations, 50),
				 histogram_percentile(durations, 99), durations->max } };
}

static void add_json_histogram(struct buffer *out, const struct histogram *durations)
{
	int first = histogram_octave_of(durations->min), last = histogram_octave_of(durations->max);

	buffer_text(out, ",\"hist\":[");
	for (int octave = first; octave <= last; octave++) {
		buffer_format(out, "%s{\"from\":%ju,\"to\":%ju,\"count\":%ju}",
			      octave == first ? "" : ",", (uintmax_t)histogram_floor(octave),
			      (uintmax_t)histogram_ceiling(octave),
			      (uintmax_t)histogram_count_in(durations, octave));
	}
	buffer_char(out, ']');
}

static void add_json_row(struct buffer *out, const struct summary_row *row, bool has_histogram)
{
	struct times times = times_of(row);

	buffer_text(out, "{\"type\":\"summary\"");
	json_add_function(out, row->function);
	buffer_format(out, ",\"calls\":%ju,\"timed\":%ju", (uintmax_t)row->calls,
		      (uintmax_t)row->durations.count);
	for (int i = 0; i < TIMES; i++) {
		buffer_format(out, ",\"%s\":", time_names[i]);
		if (row->durations.count)
			buffer_unsigned(out, times.ns[i]);
		else
			buffer_text(out, "null");
	}
	if (has_histogram && row->durations.count)
		add_json_histogram(out, &row->durations);
	buffer_text(out, "}\n");
}

static int time_width(struct summary_style style)
{
	return style.is_terminal ? 8 : 13;
}

static void add_time(struct buffer *out, uint64_t time_ns, struct summary_style style)
{
	buffer_char(out, ' ');
	if (style.is_terminal)
		text_add_duration(out, time_ns, time_width(style));
	else
		buffer_fixed(out, time_ns, 3, time_width(style));
}

/* Functions that share a name are told apart by their place. */
static void add_name(struct buffer *out, const struct function *function,
		     struct intern_table *names)
{
	escape_text(out, function->name, ESCAPE_PLAIN);
	if (intern(names, function->name, strlen(function->name))->value != function) {
		buffer_text(out, " [");
		text_add_place(out, function->object, function->file_offset);
		buffer_char(out, ']');
	}
}

static void add_header(struct buffer *out, struct summary_style style)
{
	buffer_format(out, "%s%*s", style.is_terminal ? " " : "#", CALLS_WIDTH - 1, "calls");
	for (int i = 0; i < TIMES; i++) {
		const char *unit = style.is_terminal ? "" : "_us";

		buffer_format(out, " %*s%s", time_width(style) - (int)strlen(unit), time_names[i],
			      unit);
	}
	buffer_text(out, "  function\n");
}

static void add_columns(struct buffer *out, const struct summary_row *row,
			struct summary_style style)
{
	struct times times = times_of(row);

	buffer_fixed(out, row->calls, 0, CALLS_WIDTH);
	for (int i = 0; i < TIMES; i++) {
		if (row->durations.count)
			add_time(out, times.ns[i], style);
		else
			buffer_format(out, " %*s", time_width(style), "-");
	}
	buffer_text(out, "  ");
}

static void add_bars(struct buffer *out, const struct histogram *durations,
		     struct summary_style style)
{
	int first = histogram_octave_of(durations->min), last = histogram_octave_of(durations->max);
	uint64_t tallest = 1;

	for (int octave = first; octave <= last; octave++)
		tallest = MAX(tallest, histogram_count_in(durations, octave));
	for (int octave = first; octave <= last; octave++) {
		uint64_t count = histogram_count_in(durations, octave);
		size_t length = (count * BAR_WIDTH + tallest - 1) / tallest;

		add_time(out, histogram_floor(octave), style);
		buffer_text(out, " ..");
		add_time(out, histogram_ceiling(octave), style);
		buffer_char(out, ' ');
		buffer_fixed(out, count, 0, CALLS_WIDTH);
		buffer_text(out, " |");
		buffer_repeat(out, '#', length);
		buffer_repeat(out, ' ', BAR_WIDTH - length);
		buffer_text(out, "|\n");
	}
}

static void add_text_rows(struct buffer *out, const summary_row_vector *rows,
			  struct summary_style style)
{
	struct intern_table names = { 0 }; /* name -> its function, if there is only one */

	vector_each(row, rows) {
		const struct function *function = (*row)->function;
		struct interned *name = intern(&names, function->name, strlen(function->name));

		name->value = name->value ? (void *)name : (void *)function;
	}
	if (rows->count)
		add_header(out, style);
	vector_each(row, rows) {
		add_columns(out, *row, style);
		add_name(out, (*row)->function, &names);
		buffer_char(out, '\n');
	}
	vector_each(row, rows) {
		if (!style.has_histograms || !(*row)->durations.count)
			continue;
		buffer_char(out, '\n');
		add_name(out, (*row)->function, &names);
		buffer_text(out, ":\n");
		add_bars(out, &(*row)->durations, style);
	}
	intern_free(&names);
}

void summary_table_write(struct buffer *out, const summary_row_vector *rows,
			 struct summary_style style)
{
	if (!style.is_json) {
		add_text_rows(out, rows, style);
		return;
	}
	vector_each(row, rows)
		add_json_row(out, *row, style.has_histograms);
}

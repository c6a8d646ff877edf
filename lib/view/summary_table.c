// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary_table.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/text.h"
#include "trace/intern.h"
#include "view/text_value.h"

enum {
	CALLS_WIDTH = 9,
	BAR_WIDTH = 40
};

struct table_layout {
	const struct summary_table *table;
	const struct summary_style *style;
	unsigned times; /* a bit for each row_time that is shown */
	VECTOR(int) total_widths;
	struct intern_table names; /* name -> its function, if there is only one */
};

static int time_width(const struct summary_style *style)
{
	return style->is_terminal ? 8 : 13;
}

static void add_time(struct buffer *out, uint64_t time_ns, const struct summary_style *style)
{
	buffer_char(out, ' ');
	if (style->is_terminal)
		text_add_duration(out, time_ns, time_width(style));
	else
		buffer_fixed(out, time_ns, 3, time_width(style));
}

static void add_optional_time(struct buffer *out, uint64_t time_ns, bool is_known,
			      const struct summary_style *style)
{
	if (is_known)
		add_time(out, time_ns, style);
	else
		buffer_format(out, " %*s", time_width(style), "-");
}

static void add_time_heading(struct buffer *out, const char *name,
			     const struct summary_style *style)
{
	const char *unit = style->is_terminal ? "" : "_us";

	buffer_format(out, " %*s%s", time_width(style) - (int)strlen(unit), name, unit);
}

static void add_total(struct buffer *out, const struct table_layout *layout, size_t index,
		      const struct summary_row *row)
{
	if (!row->group || !row->group->totals[index].added)
		return buffer_char(out, '-');

	struct value sum = running_total_value(&row->group->totals[index]);

	if (sum.kind == VALUE_UNAVAILABLE)
		buffer_text(out, "overflow");
	else if (!layout->table->columns->items[index].is_time)
		text_add_value(out, &sum);
	else if (layout->style->is_terminal)
		text_add_duration(out, (uint64_t)sum.integer, 0);
	else
		buffer_fixed(out, (uint64_t)sum.integer, 3, 0);
}

static void add_total_heading(struct buffer *out, const struct table_layout *layout, size_t index)
{
	const struct total_column *column = &layout->table->columns->items[index];

	buffer_text(out, "sum(");
	escape_text(out, total_column_name(column), ESCAPE_PLAIN);
	buffer_text(out, column->is_time && !layout->style->is_terminal ? ")_us" : ")");
}

/* Without a row, it is the heading. */
static const char *total_cell(struct buffer *cell, const struct table_layout *layout, size_t index,
			      const struct summary_row *row)
{
	cell->length = 0;
	if (row)
		add_total(cell, layout, index, row);
	else
		add_total_heading(cell, layout, index);
	return buffer_string(cell);
}

static void add_total_cells(struct buffer *out, const struct table_layout *layout,
			    const struct summary_row *row)
{
	AUTO(buffer_free) struct buffer cell = { 0 };

	for (size_t i = 0; i < layout->total_widths.count; i++)
		buffer_format(out, "  %*s", layout->total_widths.items[i],
			      total_cell(&cell, layout, i, row));
}

static void measure(struct table_layout *layout)
{
	const struct summary_table *table = layout->table;
	AUTO(buffer_free) struct buffer cell = { 0 };

	vector_each(row, table->rows) {
		const struct function *function = (*row)->function;
		struct interned *name =
			intern(&layout->names, function->name, strlen(function->name));

		name->value =
			name->value && name->value != function ? (void *)name : (void *)function;
	}
	for (size_t i = 0; i < table->columns->count; i++) {
		size_t width = strlen(total_cell(&cell, layout, i, NULL));

		vector_each(row, table->rows) {
			total_cell(&cell, layout, i, *row);
			width = MAX(width, cell.length);
		}
		vector_push(&layout->total_widths, (int)width);
	}
}

static void add_header(struct buffer *out, const struct table_layout *layout)
{
	const struct summary_style *style = layout->style;

	buffer_format(out, "%s%*s", style->is_terminal ? " " : "#", CALLS_WIDTH - 1, "calls");
	for (enum row_time time = 0; time < ROW_TIMES; time++) {
		if (layout->times & 1u << time)
			add_time_heading(out, row_time_name(time), style);
	}
	if (layout->table->has_cpu)
		add_time_heading(out, "cpu", style);
	add_total_cells(out, layout, NULL);
	buffer_text(out, "  function\n");
}

static void add_columns(struct buffer *out, const struct table_layout *layout,
			const struct summary_row *row)
{
	bool is_timed = row->durations.count;

	buffer_fixed(out, row->calls, 0, CALLS_WIDTH);
	for (enum row_time time = 0; time < ROW_TIMES; time++) {
		if (layout->times & 1u << time)
			add_optional_time(out, is_timed ? row_time_ns(row, time) : 0, is_timed,
					  layout->style);
	}
	if (layout->table->has_cpu)
		add_optional_time(out, row->cpu_ns, row->cpu_calls, layout->style);
	add_total_cells(out, layout, row);
	buffer_text(out, "  ");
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

/* What the figures of the row lack. */
static void add_caveats(struct buffer *out, const struct summary_table *table,
			const struct summary_row *row)
{
	buffer_text(out, row->is_partial ? " [partial]" : "");
	if (row->cpu_calls && row->cpu_calls < row->durations.count)
		buffer_format(out, " [cpu of %ju]", (uintmax_t)row->cpu_calls);
	for (size_t i = 0; row->group && i < table->columns->count; i++) {
		const struct running_total *total = &row->group->totals[i];

		if (!total->added || !total->left_out)
			continue;
		buffer_text(out, " [");
		escape_text(out, total_column_name(&table->columns->items[i]), ESCAPE_PLAIN);
		buffer_format(out, " of %ju]", (uintmax_t)total->added);
	}
}

static void add_title(struct buffer *out, struct table_layout *layout,
		      const struct summary_row *row)
{
	add_name(out, row->function, &layout->names);
	if (row->group && row->group->is_other) {
		buffer_text(out, "  [other]");
	} else if (row->group && row->group->by.count) {
		buffer_text(out, "  ");
		text_add_values(out, row->group->by);
	}
}

static void add_stack_lines(struct buffer *out, const struct backtrace *stack)
{
	for (size_t i = 0; i < stack->count + stack->is_cut; i++) {
		buffer_format(out, "            #%zu ", i);
		if (i < stack->count)
			text_add_frame(out, stack->frames[i]);
		else
			buffer_text(out, "<cut>");
		buffer_char(out, '\n');
	}
}

/* The first has its line, since rows often differ in nothing else. */
static void add_callers(struct buffer *out, const struct backtrace *stack)
{
	for (size_t i = 1; i < stack->count; i++) {
		const struct stack_frame *frame = stack->frames[i];

		buffer_text(out, " < ");
		if (frame->function)
			escape_text(out, frame->function, ESCAPE_PLAIN);
		else
			text_add_place(out, frame->object, frame->file_offset);
		if (i == 1 && frame->line)
			buffer_format(out, ":%u", frame->line);
	}
	buffer_text(out, stack->is_cut ? " < ..." : "");
}

/* Ends the line with `end`. On a screen, a stack takes no lines of its own. */
static void add_stack(struct buffer *out, const struct table_layout *layout,
		      const struct summary_row *row, const char *end)
{
	const struct backtrace *stack = row->group ? row->group->stack : NULL;

	if (stack && layout->style->display)
		add_callers(out, stack);
	buffer_text(out, end);
	if (stack && !layout->style->display)
		add_stack_lines(out, stack);
}

static void add_bars(struct buffer *out, const struct histogram *durations,
		     const struct summary_style *style)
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

void summary_table_write(struct buffer *out, const struct summary_table *table, unsigned times)
{
	struct table_layout layout = { table, table->style, .times = times };

	measure(&layout);
	if (table->rows->count)
		add_header(out, &layout);
	vector_each(row, table->rows) {
		add_columns(out, &layout, *row);
		add_title(out, &layout, *row);
		add_caveats(out, table, *row);
		add_stack(out, &layout, *row, "\n");
	}
	vector_each(row, table->rows) {
		if (!table->style->has_histograms || !(*row)->durations.count)
			continue;
		buffer_char(out, '\n');
		add_title(out, &layout, *row);
		add_stack(out, &layout, *row, ":\n");
		add_bars(out, &(*row)->durations, table->style);
	}
	intern_free(&layout.names);
	vector_free(&layout.total_widths);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary.h"

#include <sys/param.h>

#include "base/text.h"
#include "view/open_stacks.h"
#include "view/stack_counts.h"
#include "view/summary_json.h"
#include "view/text_value.h"
#include "json/write.h"

/* More empty intervals than this in a row are written as one. */
enum {
	MAX_EMPTY_INTERVALS = 1000
};

struct summary {
	struct sink sink;
	struct buffer *out;
	struct summary_style style;
	const struct tally *tally;
	struct sink *json; /* for the records around the rows, or NULL */
	struct summary_rows *rows;
	uint64_t epoch_ns;
	uint64_t lost_before; /* the events that earlier intervals have owned up to */
	bool has_groups;      /* even for calls that have no values of --by */
	bool has_written;
	bool has_warned_of_others;
	struct open_stacks open_stacks;

	/* Of the present interval. */
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t lost;
	bool has_uncounted_loss;
	struct summary_groups groups;
	struct stack_counts stack_counts;
};

static void add_moment(struct buffer *out, const struct summary *summary, uint64_t time_ns)
{
	if (summary->style.has_time_of_day)
		text_add_time_of_day(out, &(struct day_clock){ .epoch_ns = summary->epoch_ns },
				     time_ns);
	else
		buffer_fixed(out, time_ns / MICROSECOND, 6, 0);
}

static uint64_t calls_in(const summary_row_vector *rows)
{
	uint64_t calls = 0;

	vector_each(row, rows)
		calls += (*row)->calls;
	return calls;
}

static void add_heading(struct buffer *out, const struct summary *summary,
			const struct summary_table *table)
{
	uint64_t calls = calls_in(table->rows);

	buffer_text(out, summary->style.is_terminal ? "from " : "# from ");
	add_moment(out, summary, table->from_ns);
	buffer_text(out, " to ");
	add_moment(out, summary, table->to_ns);
	buffer_format(out, ": %ju call%s%s\n", (uintmax_t)calls, plural(calls),
		      table->is_interim ? " so far" : "");
}

static void add_loss(struct buffer *out, const struct summary *summary)
{
	if (!summary->has_uncounted_loss && !summary->lost)
		return;
	text_add_loss(out, summary->has_uncounted_loss ? LOST_UNKNOWN : summary->lost);
	buffer_char(out, '\n');
}

/* The end of a table may be off the screen, so there the loss comes first. */
static void add_text(struct buffer *out, const struct summary *summary,
		     const struct summary_table *table, unsigned times)
{
	if (table->has_period)
		add_heading(out, summary, table);
	if (summary->style.display)
		add_loss(out, summary);
	summary_table_write(out, table, times);
	if (!summary->style.display)
		add_loss(out, summary);
	stack_counts_write(out, &summary->stack_counts, table->rows->count);
}

static void display_table(const struct summary *summary, const struct summary_table *table)
{
	static const unsigned times[DISPLAY_FORMS] = {
		ALL_ROW_TIMES,
		1 << ROW_TOTAL | 1 << ROW_SELF | 1 << ROW_P50 | 1 << ROW_MAX,
		1 << ROW_TOTAL,
	};
	struct buffer forms[DISPLAY_FORMS] = { 0 };

	for (size_t i = 0; i < DISPLAY_FORMS; i++)
		add_text(&forms[i], summary, table, times[i]);
	summary->style.display->show(summary->style.display, forms);
}

static void write_table(struct summary *summary, uint64_t to_ns, bool is_interim)
{
	const summary_row_vector *rows =
		summary_rows_sorted(summary->rows, summary->style.total_count);
	struct summary_table table = {
		.style = &summary->style,
		.rows = rows,
		.columns = &summary->groups.columns,
		.from_ns = summary->from_ns,
		.to_ns = MAX(to_ns, summary->from_ns),
		.has_period = summary->style.interval_ns || is_interim,
		.is_interim = is_interim,
		.has_cpu = summary_rows_have_cpu(summary->rows),
	};

	if (summary->groups.others.count && !summary->has_warned_of_others) {
		tally_warn(summary->tally,
			   "--by has more than %d rows: the calls of later ones are in [other]",
			   MAX_GROUPS);
		summary->has_warned_of_others = true;
	}
	if (summary->json)
		return summary_json_write(summary->out, &table);
	if (summary->style.display)
		return display_table(summary, &table);
	buffer_text(summary->out, summary->has_written ? "\n" : "");
	add_text(summary->out, summary, &table, ALL_ROW_TIMES);
	summary->has_written = true;
}

static void next_interval(struct summary *summary)
{
	write_table(summary, summary->to_ns, false);
	summary_rows_clear(summary->rows);
	summary_groups_clear(&summary->groups);
	stack_counts_clear(&summary->stack_counts);
	summary->lost_before += summary->lost;
	summary->lost = 0;
	summary->has_uncounted_loss = false;
	summary->from_ns = summary->to_ns;
	summary->to_ns += MIN(summary->style.interval_ns, UINT64_MAX - summary->to_ns);
}

/*
 * A stand-in tick may be ahead of the records. What the end of the trace brings begins no interval
 * if it is just on the edge, as it is with --for.
 */
static void pass_time(struct summary *summary, const struct event *event)
{
	uint64_t interval_ns = summary->style.interval_ns;
	bool is_recorded = event_has_call(event) && event->end != END_UNSEEN;
	uint64_t now_ns = event->time_ns - !is_recorded;

	if (!interval_ns || event->is_stand_in)
		return;
	while (now_ns >= summary->to_ns && summary->to_ns != UINT64_MAX) {
		next_interval(summary);

		uint64_t empty = (now_ns - summary->from_ns) / interval_ns;

		if (empty > MAX_EMPTY_INTERVALS)
			summary->to_ns = summary->from_ns + empty * interval_ns;
	}
}

static __attribute__((noinline)) void add_to_row(struct summary *summary, const struct event *event,
						 const struct backtrace *stack)
{
	const struct call_group *group = NULL;

	if (event->by.count || summary->has_groups)
		group = summary_groups_add(&summary->groups, event, stack);
	summary_rows_add(summary->rows, event, group);
}

static void add_call(struct summary *summary, const struct event *event)
{
	const struct summary_style *style = &summary->style;
	const struct backtrace *stack = open_stacks_take(&summary->open_stacks, event);

	if (event_is_sample(event) && !style->is_json)
		return stack_counts_add(&summary->stack_counts, event, stack);
	if (stack && !style->by_stack && !style->is_json)
		stack_counts_add(&summary->stack_counts, event, stack);
	add_to_row(summary, event, style->by_stack ? stack : NULL);
}

static void on_end(struct summary *summary, const struct event *event)
{
	struct display *display = TAKE(summary->style.display);
	bool was_displayed = display && display->end(display);

	summary_rows_finish(summary->rows, summary->tally);
	summary_groups_warn(&summary->groups, summary->tally);
	summary->lost = event->lost - MIN(event->lost, summary->lost_before);
	summary->has_uncounted_loss &= !summary->lost;
	if (!was_displayed)
		write_table(summary, event->time_ns, false);
}

static void on_other_event(struct summary *summary, const struct event *event)
{
	switch (event->type) {
	case EVENT_START:
		summary->epoch_ns = event->epoch_ns;
		break;
	case EVENT_LOST:
		summary->has_uncounted_loss |= event->lost == LOST_UNKNOWN;
		summary->lost += event->lost == LOST_UNKNOWN ? 0 : event->lost;
		break;
	case EVENT_GIVEN_UP:
		summary_rows_give_up(summary->rows, event->function);
		break;
	case EVENT_REPORT:
		return write_table(summary, event->time_ns, true);
	case EVENT_END:
		on_end(summary, event);
		break;
	default:
		return;
	}
	if (summary->json)
		sink_emit(summary->json, event);
}

__attribute__((noinline)) static void on_any_event(struct summary *summary,
						   const struct event *event)
{
	if (event->time_ns >= summary->to_ns)
		pass_time(summary, event);
	if (event_finishes_call(event))
		add_call(summary, event);
	else if (event->type != EVENT_ENTER)
		on_other_event(summary, event);
	else if (event->stack)
		open_stacks_keep(&summary->open_stacks, event);
}

/* Nearly all events are entries and exits without stacks, and those take a short cut. */
static void summary_emit(struct sink *sink, const struct event *event)
{
	struct summary *summary = (struct summary *)sink;
	bool is_plain = event->time_ns < summary->to_ns && !event->stack;

	if (is_plain && event->type == EVENT_ENTER && !event->is_alone)
		return;
	if (!is_plain || event->type != EVENT_EXIT || summary->open_stacks.by_id.count)
		on_any_event(summary, event);
	else if (event->by.count || summary->has_groups)
		add_to_row(summary, event, NULL);
	else
		summary_rows_add(summary->rows, event, NULL);
}

static void summary_free(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;

	summary_rows_free(summary->rows);
	summary_groups_free(&summary->groups);
	stack_counts_free(&summary->stack_counts);
	open_stacks_free(&summary->open_stacks);
	sink_free(summary->json);
	free(summary);
}

struct sink *summary_new(struct buffer *out, struct summary_style style, const struct tally *tally)
{
	struct summary *summary = NEW(struct summary);

	*summary = (struct summary){
		.sink = { summary_emit, summary_free },
		.out = out,
		.style = style,
		.tally = tally,
		.json = style.is_json ? json_writer_new(out) : NULL,
		.rows = summary_rows_new(),
		.has_groups = style.total_count || style.by_stack,
		.to_ns = style.interval_ns ?: UINT64_MAX,
		.groups = { .total_count = style.total_count },
		.stack_counts = { .is_terminal = style.is_terminal },
	};
	return &summary->sink;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary.h"

#include <sys/param.h>

#include "base/text.h"
#include "view/rollup.h"
#include "view/summary_table.h"
#include "json/write.h"

struct summary {
	struct sink sink;
	struct buffer *out;
	struct summary_style style;
	const struct tally *tally;
	struct sink *json; /* for the records around the rows, or NULL */
	struct map by_function;
	summary_row_vector rows;
	struct rollup rollup; /* a detail maps each row to the time that its total already has */
	uint64_t untimed;
};

static uint64_t counted_of(const struct map *counted, uint64_t row)
{
	return (uintptr_t)map_get(counted, row);
}

static void counted_free(struct map *counted)
{
	if (counted)
		map_free(counted);
	free(counted);
}

static void *merge_counted(void *one, void *other)
{
	bool is_larger = ((struct map *)one)->count >= ((struct map *)other)->count;
	struct map *into = is_larger ? one : other, *from = is_larger ? other : one;

	map_each(slot, from)
		map_put(into, slot->key,
			(void *)(counted_of(into, slot->key) + (uintptr_t)slot->value));
	counted_free(from);
	return into;
}

static struct summary_row *count_call(struct summary *summary, const struct function *function)
{
	struct summary_row *row = map_get(&summary->by_function, (uintptr_t)function);

	if (!row) {
		row = NEW(struct summary_row);
		row->function = function;
		map_put(&summary->by_function, (uintptr_t)function, row);
		vector_push(&summary->rows, row);
	}
	row->calls++;
	return row;
}

static void add_duration(struct summary_row *row, uint64_t duration_ns, struct sum *sum)
{
	struct map *counted = sum->detail ?: NEW(struct map);

	histogram_add(&row->durations, duration_ns);
	row->self_ns += duration_ns - MIN(duration_ns, sum->time_ns);
	row->total_ns += duration_ns - MIN(duration_ns, counted_of(counted, (uintptr_t)row));
	if (duration_ns)
		map_put(counted, (uintptr_t)row, (void *)duration_ns);
	*sum = (struct sum){ duration_ns, counted };
}

static void on_exit_event(struct summary *summary, const struct event *event)
{
	struct summary_row *row = count_call(summary, event->call->function);
	struct sum sum = rollup_take(&summary->rollup, event);

	if (event_has_duration(event))
		add_duration(row, event->time_ns - event->call->start_ns, &sum);
	else
		summary->untimed++;
	rollup_give(&summary->rollup, event->call, sum);
}

static int compare_rows(const void *left, const void *right)
{
	const struct summary_row *a = *(struct summary_row *const *)left,
				 *b = *(struct summary_row *const *)right;

	return ORDER(b->total_ns, a->total_ns)			     ?:
	       ORDER(b->calls, a->calls)			     ?:
	       strcmp(a->function->name, b->function->name) ?:
		       ORDER(a->function->file_offset, b->function->file_offset);
}

static void on_end(struct summary *summary, const struct event *event)
{
	counted_free(rollup_finish(&summary->rollup, summary->tally));
	tally_warn_untimed(summary->tally, summary->untimed, "counted, but not timed");
	vector_sort(&summary->rows, compare_rows);
	summary_table_write(summary->out, &summary->rows, summary->style);
	if (event->lost && !summary->json)
		buffer_format(summary->out, "<lost %ju event%s>\n", (uintmax_t)event->lost,
			      plural(event->lost));
}

static void summary_emit(struct sink *sink, const struct event *event)
{
	struct summary *summary = (struct summary *)sink;

	if (event->type == EVENT_EXIT)
		on_exit_event(summary, event);
	else if (event->type == EVENT_POINT || (event->type == EVENT_ENTER && event->is_alone))
		count_call(summary, event->call->function);
	else if (event->type == EVENT_END)
		on_end(summary, event);
	if (summary->json && !event_has_call(event) && event->type != EVENT_KILLED)
		sink_emit(summary->json, event);
}

static void summary_free(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;

	counted_free(rollup_finish(&summary->rollup, NULL));
	vector_each(row, &summary->rows) {
		histogram_free(&(*row)->durations);
		free(*row);
	}
	vector_free(&summary->rows);
	map_free(&summary->by_function);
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
		.rollup = { .merge = merge_counted },
	};
	return &summary->sink;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/worker.h"
#include "view/rollup.h"
#include "view/summary_table.h"
#include "json/write.h"

struct summary {
	struct sink sink;
	struct buffer *out;
	struct summary_style style;
	const struct tally *tally;
	struct sink *json;     /* for the records around the rows, or NULL */
	struct worker *worker; /* it has all below, until it has finished */
	char apart[64];	       /* keeps that off the cache line of what is above */
	struct map by_function;
	summary_row_vector rows;
	struct rollup rollup; /* a detail is a struct counted */
	struct counted *spare;
	uint64_t untimed;
};

/* The time that the totals of some rows already have. Most calls have no others inside them. */
struct counted {
	struct summary *summary;
	struct counted *next_spare;
	const struct summary_row *first_row;
	uint64_t first_ns;
	struct map others; /* row -> nanoseconds */
};

static struct counted *counted_new(struct summary *summary, const struct summary_row *row)
{
	struct counted *counted = summary->spare ?: NEW(struct counted);

	summary->spare = counted->next_spare;
	*counted = (struct counted){ summary, NULL, row, 0, counted->others };
	return counted;
}

static void counted_release(struct counted *counted)
{
	enum {
		MAX_SPARE_SLOTS = 32
	};

	if (!counted)
		return;
	if (counted->others.capacity > MAX_SPARE_SLOTS)
		map_free(&counted->others);
	else
		map_clear(&counted->others);
	counted->next_spare = counted->summary->spare;
	counted->summary->spare = counted;
}

static uint64_t counted_of(const struct counted *counted, const struct summary_row *row)
{
	return row == counted->first_row ? counted->first_ns
					 : (uintptr_t)map_get(&counted->others, (uintptr_t)row);
}

static void counted_set(struct counted *counted, const struct summary_row *row, uint64_t time_ns)
{
	if (row == counted->first_row)
		counted->first_ns = time_ns;
	else if (time_ns)
		map_put(&counted->others, (uintptr_t)row, (void *)time_ns);
}

static void counted_add(struct counted *counted, const struct summary_row *row, uint64_t time_ns)
{
	counted_set(counted, row, counted_of(counted, row) + time_ns);
}

static void *merge_counted(void *one, void *other)
{
	bool is_larger =
		((struct counted *)one)->others.count >= ((struct counted *)other)->others.count;
	struct counted *into = is_larger ? one : other, *from = is_larger ? other : one;

	counted_add(into, from->first_row, from->first_ns);
	if (from->others.count) {
		map_each(slot, &from->others)
			counted_add(into, (const struct summary_row *)slot->key,
				    (uintptr_t)slot->value);
	}
	counted_release(from);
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

static void add_duration(struct summary *summary, struct summary_row *row, uint64_t duration_ns,
			 struct sum *sum)
{
	struct counted *counted = sum->detail ?: counted_new(summary, row);

	histogram_add(&row->durations, duration_ns);
	row->self_ns += duration_ns - MIN(duration_ns, sum->time_ns);
	row->total_ns += duration_ns - MIN(duration_ns, counted_of(counted, row));
	if (duration_ns)
		counted_set(counted, row, duration_ns);
	*sum = (struct sum){ duration_ns, counted };
}

static void on_exit_event(struct summary *summary, const struct event *event)
{
	struct summary_row *row = count_call(summary, event->call->function);
	struct sum sum = rollup_take(&summary->rollup, event);

	if (event_has_duration(event))
		add_duration(summary, row, event->time_ns - event->call->start_ns, &sum);
	else
		summary->untimed++;
	rollup_give(&summary->rollup, event->call, sum);
}

/* What the counting needs of an event. */
struct summary_item {
	const struct function *function;
	uint64_t id, parent, holder, task, start_ns, time_ns;
	pid_t pid, tid;
	uint32_t depth;
	uint8_t end;
	bool is_exit, is_adrift;
};

static void count_items(void *context, const void *items, size_t count)
{
	struct call call = { 0 };
	struct event event = { EVENT_EXIT, .call = &call };

	for (const struct summary_item *item = items; count--; item++) {
		call = (struct call){ item->id,	       item->parent,
				      item->holder,    item->task,
				      item->start_ns,  item->pid,
				      item->tid,       item->depth,
				      item->is_adrift, .function = item->function };
		event.time_ns = item->time_ns;
		event.end = item->end;
		if (item->is_exit)
			on_exit_event(context, &event);
		else
			count_call(context, item->function);
	}
}

/* With the jump engine the reader is what slows the target, so the counting has a thread. */
static void add_item(struct summary *summary, const struct event *event)
{
	const struct call *call = event->call;

	*(struct summary_item *)worker_add(summary->worker) =
		(struct summary_item){ call->function, call->id,   call->parent,
				       call->holder,   call->task, call->start_ns,
				       event->time_ns, call->pid,  call->tid,
				       call->depth,    event->end, event->type == EVENT_EXIT,
				       call->is_adrift };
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
	worker_finish(summary->worker);
	counted_release(rollup_finish(&summary->rollup, summary->tally));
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

	if (event_has_call(event) && (event->type != EVENT_ENTER || event->is_alone))
		add_item(summary, event);
	else if (event->type == EVENT_END)
		on_end(summary, event);
	if (summary->json && !event_has_call(event) && event->type != EVENT_KILLED)
		sink_emit(summary->json, event);
}

static void summary_free(struct sink *sink)
{
	struct summary *summary = (struct summary *)sink;

	worker_free(summary->worker);
	counted_release(rollup_finish(&summary->rollup, NULL));
	for (struct counted *spare; (spare = summary->spare); free(spare)) {
		summary->spare = spare->next_spare;
		map_free(&spare->others);
	}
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
		.worker = worker_new(sizeof(struct summary_item), count_items, summary),
		.rollup = { .merge = merge_counted },
	};
	return &summary->sink;
}

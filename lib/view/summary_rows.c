// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/summary_rows.h"

#include "base/worker.h"
#include "view/rollup.h"

struct summary_rows {
	struct worker *worker;
	VECTOR(const struct function *) given_up;
	char apart[64]; /* keeps the worker's part, below, off the cache line of what is above */
	struct map by_key;
	summary_row_vector all;
	struct rollup rollup; /* a detail is a struct counted */
	struct counted *spare;
	uint64_t untimed;
	bool has_cpu;
};

/*
 * The time that some totals, each known by its address, already have of the calls inside a call.
 * Most calls have no others inside them.
 */
struct counted {
	struct summary_rows *rows;
	struct counted *next_spare;
	const uint64_t *first_total;
	uint64_t first_ns;
	struct map others; /* total -> nanoseconds */
};

static struct counted *counted_new(struct summary_rows *rows, const uint64_t *total)
{
	struct counted *counted = rows->spare ?: NEW(struct counted);

	rows->spare = counted->next_spare;
	*counted = (struct counted){ rows, NULL, total, 0, counted->others };
	return counted;
}

static void counted_release(void *detail)
{
	enum {
		MAX_SPARE_SLOTS = 32
	};
	struct counted *counted = detail;

	if (!counted)
		return;
	if (counted->others.capacity > MAX_SPARE_SLOTS)
		map_free(&counted->others);
	else
		map_clear(&counted->others);
	counted->next_spare = counted->rows->spare;
	counted->rows->spare = counted;
}

static uint64_t counted_of(const struct counted *counted, const uint64_t *total)
{
	return total == counted->first_total
		       ? counted->first_ns
		       : (uintptr_t)map_get(&counted->others, (uintptr_t)total);
}

static void counted_set(struct counted *counted, const uint64_t *total, uint64_t time_ns)
{
	if (total == counted->first_total)
		counted->first_ns = time_ns;
	else if (time_ns)
		map_put(&counted->others, (uintptr_t)total, (void *)time_ns);
}

static void counted_add(struct counted *counted, const uint64_t *total, uint64_t time_ns)
{
	counted_set(counted, total, counted_of(counted, total) + time_ns);
}

static void *merge_counted(void *one, void *other)
{
	bool is_larger =
		((struct counted *)one)->others.count >= ((struct counted *)other)->others.count;
	struct counted *into = is_larger ? one : other, *from = is_larger ? other : one;

	counted_add(into, from->first_total, from->first_ns);
	if (from->others.count) {
		map_each(slot, &from->others)
			counted_add(into, (const uint64_t *)slot->key, (uintptr_t)slot->value);
	}
	counted_release(from);
	return into;
}

/* Adds to a total what it does not have yet of a call's time. */
static inline void add_once(struct counted *counted, uint64_t *total, uint64_t time_ns)
{
	*total += time_ns - (counted ? MIN(time_ns, counted_of(counted, total)) : 0);
	if (counted && time_ns)
		counted_set(counted, total, time_ns);
}

/* What the counting needs of an event. */
struct summary_item {
	struct finished_call call;
	const void *key; /* a function or a group */
	uint64_t cpu_ns;
	bool is_group, is_exit, has_duration, has_cpu;
};

static struct summary_row *row_new(struct summary_rows *rows, const struct function *function,
				   const struct call_group *group)
{
	struct summary_row *row = NEW(struct summary_row);

	row->function = function;
	row->group = group;
	map_put(&rows->by_key, group ? (uintptr_t)group : (uintptr_t)function, row);
	vector_push(&rows->all, row);
	return row;
}

static struct summary_row *row_of(struct summary_rows *rows, const struct summary_item *item)
{
	struct summary_row *row = map_get(&rows->by_key, (uintptr_t)item->key);
	const struct call_group *group = item->is_group ? item->key : NULL;

	return row ?: row_new(rows, group ? group->function : item->key, group);
}

static void add_times(struct summary_rows *rows, struct summary_row *row,
		      const struct summary_item *item, struct sum *sum)
{
	struct counted *counted = sum->detail;
	uint64_t duration_ns = item->call.end_ns - item->call.start_ns;

	if (!counted && !item->call.is_root)
		counted = counted_new(rows, &row->total_ns);
	histogram_add(&row->durations, duration_ns);
	row->self_ns += duration_ns - MIN(duration_ns, sum->time_ns);
	add_once(counted, &row->total_ns, duration_ns);
	if (item->has_cpu) {
		rows->has_cpu = true;
		row->cpu_calls++;
		add_once(counted, &row->cpu_ns, item->cpu_ns);
	}
	*sum = (struct sum){ duration_ns, counted };
}

static void count_items(void *context, const void *items, size_t count)
{
	struct summary_rows *rows = context;
	struct summary_row *row = NULL;

	for (const struct summary_item *item = items; count--; item++) {
		if (!row || item->key != item[-1].key)
			row = row_of(rows, item);
		row->calls++;
		if (!item->is_exit)
			continue;

		struct sum sum = rollup_take(&rows->rollup, &item->call);

		if (item->has_duration)
			add_times(rows, row, item, &sum);
		else
			rows->untimed++;
		if (item->call.is_root) /* no call is around it, to ask what was counted */
			counted_release(TAKE(sum.detail));
		rollup_give(&rows->rollup, &item->call, sum);
	}
}

/* With the jump engine the reader is what slows the target, so the counting has a thread. */
void summary_rows_add(struct summary_rows *rows, const struct event *event,
		      const struct call_group *group)
{
	struct summary_item *item = worker_add(rows->worker);

	item->call = finished_call_of(event);
	item->key = group ?: (const void *)event->call->function;
	item->cpu_ns = event->cpu_ns;
	item->is_group = group;
	item->is_exit = event->type == EVENT_EXIT;
	item->has_duration = event_has_duration(event);
	item->has_cpu = event->has_cpu;
}

uint64_t row_time_ns(const struct summary_row *row, enum row_time time)
{
	switch (time) {
	case ROW_TOTAL:
		return row->total_ns;
	case ROW_SELF:
		return row->self_ns;
	case ROW_MIN:
		return row->durations.min;
	case ROW_P50:
		return histogram_percentile(&row->durations, 50);
	case ROW_P99:
		return histogram_percentile(&row->durations, 99);
	default:
		return row->durations.max;
	}
}

void summary_rows_give_up(struct summary_rows *rows, const struct function *function)
{
	vector_push(&rows->given_up, function);
}

/* Without a row, a function that was given up would seem not to have been called. */
static void mark_partial(struct summary_rows *rows)
{
	AUTO(map_free) struct map given_up = { 0 }, with_rows = { 0 };

	vector_each(function, &rows->given_up)
		map_add(&given_up, (uintptr_t)*function);
	vector_each(row, &rows->all) {
		(*row)->is_partial = map_get(&given_up, (uintptr_t)(*row)->function);
		if ((*row)->is_partial)
			map_add(&with_rows, (uintptr_t)(*row)->function);
	}
	vector_each(function, &rows->given_up) {
		if (map_add(&with_rows, (uintptr_t)*function))
			row_new(rows, *function, NULL)->is_partial = true;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct summary_row *a = *(struct summary_row *const *)left,
				 *b = *(struct summary_row *const *)right;
	int order = ORDER(b->total_ns, a->total_ns) ?: ORDER(b->calls, a->calls);

	order = order ?: strcmp(a->function->name, b->function->name);
	order = order ?: ORDER(a->function->file_offset, b->function->file_offset);
	return order || !a->group || !b->group ? order : ORDER(a->group->serial, b->group->serial);
}

static int compare_totals(const void *left, const void *right)
{
	const struct call_group *a = (*(struct summary_row *const *)left)->group,
				*b = (*(struct summary_row *const *)right)->group;
	int order = a && b ? running_total_compare(a->totals, b->totals) : ORDER(!a, !b);

	return order ?: compare_times(left, right);
}

const summary_row_vector *summary_rows_sorted(struct summary_rows *rows, bool has_totals)
{
	worker_finish(rows->worker);
	mark_partial(rows);
	vector_sort(&rows->all, has_totals ? compare_totals : compare_times);
	return &rows->all;
}

bool summary_rows_have_cpu(struct summary_rows *rows)
{
	worker_finish(rows->worker);
	return rows->has_cpu;
}

void summary_rows_clear(struct summary_rows *rows)
{
	worker_finish(rows->worker);
	rollup_drop_details(&rows->rollup, counted_release);
	vector_each(row, &rows->all) {
		histogram_free(&(*row)->durations);
		free(*row);
	}
	rows->all.count = 0;
	map_clear(&rows->by_key);
}

void summary_rows_finish(struct summary_rows *rows, const struct tally *tally)
{
	worker_finish(rows->worker);
	counted_release(rollup_finish(&rows->rollup, tally));
	tally_warn_untimed(tally, rows->untimed, "counted, but not timed");
}

struct summary_rows *summary_rows_new(void)
{
	struct summary_rows *rows = NEW(struct summary_rows);

	rows->worker = worker_new(sizeof(struct summary_item), count_items, rows);
	rows->rollup.merge = merge_counted;
	return rows;
}

void summary_rows_free(struct summary_rows *rows)
{
	summary_rows_clear(rows);
	worker_free(rows->worker);
	rollup_finish(&rows->rollup, NULL);
	for (struct counted *spare; (spare = rows->spare); free(spare)) {
		rows->spare = spare->next_spare;
		map_free(&spare->others);
	}
	vector_free(&rows->all);
	vector_free(&rows->given_up);
	map_free(&rows->by_key);
	free(rows);
}

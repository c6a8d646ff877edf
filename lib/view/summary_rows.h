// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts and times calls, in a row for each function or each group. */
#pragma once

#include "view/histogram.h"
#include "view/summary_groups.h"

struct summary_row {
	const struct function *function;
	const struct call_group *group; /* or NULL */
	uint64_t calls;
	uint64_t total_ns; /* a call inside another of the same row adds nothing */
	uint64_t self_ns;
	uint64_t cpu_ns; /* nor does it here */
	uint64_t cpu_calls;
	bool is_partial;	    /* its function was given up */
	struct histogram durations; /* of the calls that have one */
};

typedef VECTOR(struct summary_row *) summary_row_vector;

enum row_time {
	ROW_TOTAL,
	ROW_SELF,
	ROW_MIN,
	ROW_P50,
	ROW_P99,
	ROW_MAX,
	ROW_TIMES
};

static inline const char *row_time_name(enum row_time time)
{
	static const char *const names[] = { "total", "self", "min", "p50", "p99", "max" };

	return names[time];
}

/* Some call of the row must have a duration. */
uint64_t row_time_ns(const struct summary_row *row, enum row_time time);

struct summary_rows;

struct summary_rows *summary_rows_new(void);

/* Counts the call that the event finishes. Without a group, it goes to its function's row. */
void summary_rows_add(struct summary_rows *rows, const struct event *event,
		      const struct call_group *group);

/* From now on the function always has a row, and its rows are partial. */
void summary_rows_give_up(struct summary_rows *rows, const struct function *function);

/* The largest first: by the first of the groups' totals if they have any, or else by time. */
const summary_row_vector *summary_rows_sorted(struct summary_rows *rows, bool has_totals);

/* Whether any call has ever had a CPU time. */
bool summary_rows_have_cpu(struct summary_rows *rows);

/* Starts again with no rows. Calls that are open will still have their right self time. */
void summary_rows_clear(struct summary_rows *rows);

/* No call follows. Says what may be wrong with the times. */
void summary_rows_finish(struct summary_rows *rows, const struct tally *tally);

void summary_rows_free(struct summary_rows *rows);

// SPDX-License-Identifier: GPL-2.0-or-later
/* --by and --total: sorts calls into groups by function, values and stack, and adds up each. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/event.h"
#include "view/running_total.h"
#include "view/tally.h"

enum {
	MAX_GROUPS = 10000
};

struct call_group {
	const struct function *function;
	struct values by;
	const struct backtrace *stack; /* may be NULL */
	struct call_group *next;       /* with the same hash */
	uint32_t serial;
	bool is_other; /* it has the function's calls that came too late for a group of their own */
	struct running_total totals[]; /* one for each column */
};

/* One --total, over the whole trace. */
struct total_column {
	char *name; /* NULL until a call has brought it */
	uint64_t left_out;
	char *first_refusal;
	bool has_overflowed;
	bool is_time; /* in nanoseconds */
};

static inline const char *total_column_name(const struct total_column *column)
{
	return column->name ?: "sum";
}

typedef VECTOR(struct total_column) total_column_vector;

/* Give it the number of totals, and zero the rest. */
struct summary_groups {
	size_t total_count;
	total_column_vector columns; /* empty until the first call */
	struct map by_hash;
	/* A Bloom filter of those hashes: past the limit most calls miss, and this stays in cache.
	 */
	uint64_t filter[4096];
	struct map others; /* by function */
	struct call_group *last_other;
	struct arena arena;
	uint32_t count; /* without the others */
	bool has_cut_value;
};

/* Adds the call that the event finishes to its group, which lasts until the next clearing. */
const struct call_group *summary_groups_add(struct summary_groups *groups,
					    const struct event *event,
					    const struct backtrace *stack);

/* Says what was cut, was left out of the totals, or overflowed. */
void summary_groups_warn(const struct summary_groups *groups, const struct tally *tally);

void summary_groups_clear(struct summary_groups *groups);
void summary_groups_free(struct summary_groups *groups);

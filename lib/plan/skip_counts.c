// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/skip_counts.h"

#include <string.h>

void skip_counts_add(struct skip_counts *counts, const char *reason)
{
	struct interned *known = intern(&counts->reasons, reason, strlen(reason));

	if (!known->value) {
		vector_push(&counts->rows, { known->bytes, 0 });
		known->value = (void *)counts->rows.count;
	}
	counts->rows.items[(size_t)known->value - 1].count++;
}

static int compare_rows(const void *left, const void *right)
{
	const struct skip_count *a = left, *b = right;

	return ORDER(b->count, a->count) ?: strcmp(a->reason, b->reason);
}

void skip_counts_report(const struct skip_counts *counts, struct reporter *reporter)
{
	AUTO(vector_free) VECTOR(struct skip_count) sorted = { 0 };

	vector_each(row, &counts->rows)
		vector_push(&sorted, *row);
	vector_sort(&sorted, compare_rows);
	vector_each(row, &sorted)
		report(reporter, REPORT_DETAIL, "%zu skipped: %s", row->count, row->reason);
}

void skip_counts_free(struct skip_counts *counts)
{
	intern_free(&counts->reasons);
	vector_free(&counts->rows);
}

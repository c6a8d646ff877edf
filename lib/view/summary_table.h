// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of a summary, as text. */
#pragma once

#include "view/summary.h"
#include "view/summary_rows.h"

struct summary_table {
	const struct summary_style *style;
	const summary_row_vector *rows;
	const total_column_vector *columns;
	uint64_t from_ns;
	uint64_t to_ns;
	bool has_period; /* it is not of the whole trace */
	bool is_interim; /* a later one will have these calls too */
	bool has_cpu;
};

enum {
	ALL_ROW_TIMES = (1 << ROW_TIMES) - 1
};

/* `times` has a bit for each row_time to show. */
void summary_table_write(struct buffer *out, const struct summary_table *table, unsigned times);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The rows of a summary, as text or JSON. */
#pragma once

#include "base/vector.h"
#include "view/histogram.h"
#include "view/summary.h"

struct summary_row {
	const struct function *function;
	uint64_t calls;
	uint64_t total_ns; /* a call inside another of the same function adds nothing */
	uint64_t self_ns;
	struct histogram durations; /* of the calls that have one */
};

typedef VECTOR(struct summary_row *) summary_row_vector;

void summary_table_write(struct buffer *out, const summary_row_vector *rows,
			 struct summary_style style);

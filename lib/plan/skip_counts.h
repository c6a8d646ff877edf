// SPDX-License-Identifier: GPL-2.0-or-later
/* Counts what was skipped, by reason. A zeroed one is empty. */
#pragma once

#include "base/reporter.h"
#include "base/vector.h"
#include "trace/intern.h"

struct skip_count {
	const char *reason;
	size_t count;
};

struct skip_counts {
	struct intern_table reasons; /* -> index + 1 */
	VECTOR(struct skip_count) rows;
};

void skip_counts_add(struct skip_counts *counts, const char *reason);

/* A line of -v for each reason, the commonest first. */
void skip_counts_report(const struct skip_counts *counts, struct reporter *reporter);

void skip_counts_free(struct skip_counts *counts);

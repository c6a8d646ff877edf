// SPDX-License-Identifier: GPL-2.0-or-later
/* The columns before the call in a line of text. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define COLUMN_NAMES "time|pid|tid|task|comm|dur"

enum column {
	COLUMN_TIME,
	COLUMN_PID,
	COLUMN_TID,
	COLUMN_TASK,
	COLUMN_COMM,
	COLUMN_DURATION,
	COLUMN_KINDS
};

/* A zeroed one stands for time, pid, tid and dur. */
struct columns {
	enum column items[COLUMN_KINDS];
	size_t count;
	bool are_chosen;
};

static inline bool columns_have(const struct columns *columns, enum column column)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->items[i] == column)
			return true;
	}
	return false;
}

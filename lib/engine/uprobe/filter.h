// SPDX-License-Identifier: GPL-2.0-or-later
/* A filter as tracefs takes it: an expression on the fields c0, c1 and so on of an event. */
#pragma once

#include "base/buffer.h"
#include "values/condition_filter.h"

/* Each comparison takes a field, which every hit fetches. */
enum {
	MAX_FILTER_FIELDS = 4
};

struct filter_fields {
	const struct filter *items[MAX_FILTER_FIELDS]; /* the comparisons: c0 is the first */
	size_t count;
};

struct filter_fields filter_fields(const struct filter *filter);

void filter_add_text(struct buffer *out, const struct filter *filter);

/* Whether one event can have both: only their fetches may differ. Either may be NULL. */
bool filter_equal(const struct filter *a, const struct filter *b);

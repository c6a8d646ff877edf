// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merges sources that are each in time order. It holds one record of each, so a slow consumer
 * leaves the backlog in the buffers.
 */
#pragma once

#include "engine/record.h"
#include "engine/time_heap.h"

/* Gives a source's next record, if it has one now. The one before it may then be overwritten. */
typedef bool merge_read_fn(void *context, size_t source, struct record *out);

struct merge {
	merge_read_fn *read;
	void *context;
	size_t source_count;
	struct merge_head *heads;
	time_heap heap; /* of the sources that have a head */
	bool is_top_used;
};

void merge_init(struct merge *merge, size_t source_count, merge_read_fn *read, void *context);
void merge_free(struct merge *merge);

/* Asks again the sources that had run dry. */
void merge_refill(struct merge *merge);

/*
 * The earliest record up to `until_ns`, valid until the next call; or NULL. For no earlier record
 * to turn up later, `until_ns` must have passed before the last merge_refill began.
 */
struct record *merge_next(struct merge *merge, uint64_t until_ns);

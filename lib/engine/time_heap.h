// SPDX-License-Identifier: GPL-2.0-or-later
/* A binary heap of sources by the time of their next record. A zeroed one is empty. */
#pragma once

#include <stdint.h>

#include "base/vector.h"

struct timed_source {
	uint64_t time_ns;
	size_t source;
};

/* The first item is the earliest. */
typedef VECTOR(struct timed_source) time_heap;

static inline void time_heap_push(time_heap *heap, struct timed_source entry)
{
	size_t at = heap->count;

	vector_push(heap, entry);
	for (; at && heap->items[(at - 1) / 2].time_ns > entry.time_ns; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = entry;
}

/* Among equals, the entry stays first. */
static inline void time_heap_replace_first(time_heap *heap, struct timed_source entry)
{
	struct timed_source *items = heap->items;
	size_t at = 0, count = heap->count;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && items[child + 1].time_ns < items[child].time_ns;
		if (entry.time_ns <= items[child].time_ns)
			break;
		items[at] = items[child];
	}
	items[at] = entry;
}

/* The first source has got on to this time. Between two, a branch would often be mispredicted. */
static inline void time_heap_advance_first(time_heap *heap, uint64_t time_ns)
{
	struct timed_source *items = heap->items, first = { time_ns, items->source };

	if (heap->count == 1) {
		items->time_ns = time_ns;
	} else if (heap->count == 2) {
		struct timed_source second = items[1];
		bool is_overtaken = second.time_ns < time_ns;

		items[is_overtaken] = first;
		items[!is_overtaken] = second;
	} else {
		time_heap_replace_first(heap, first);
	}
}

static inline void time_heap_drop_first(time_heap *heap)
{
	heap->count--;
	time_heap_replace_first(heap, heap->items[heap->count]);
}

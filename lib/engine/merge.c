// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/merge.h"

struct merge_head {
	struct record record;
	bool is_full;
};

struct merge_entry {
	uint64_t time_ns;
	size_t source;
};

void merge_init(struct merge *merge, size_t source_count, merge_read_fn *read, void *context)
{
	*merge = (struct merge){
		.read = read,
		.context = context,
		.source_count = source_count,
		.heads = memory_zeroed(source_count * sizeof(*merge->heads)),
		.heap = memory_zeroed(source_count * sizeof(*merge->heap)),
	};
}

void merge_free(struct merge *merge)
{
	free(merge->heads);
	free(merge->heap);
}

static bool advance(struct merge *merge, size_t source)
{
	struct merge_head *head = &merge->heads[source];

	return head->is_full = merge->read(merge->context, source, &head->record);
}

static void replace_top(struct merge *merge, struct merge_entry entry)
{
	struct merge_entry *heap = merge->heap;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
		child += child + 1 < merge->heap_count &&
			 heap[child + 1].time_ns < heap[child].time_ns;
		if (entry.time_ns <= heap[child].time_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = entry;
}

static void drop_used_top(struct merge *merge)
{
	if (!merge->is_top_used)
		return;

	struct merge_entry top = merge->heap[0];

	if (advance(merge, top.source))
		top.time_ns = merge->heads[top.source].record.time_ns;
	else
		top = merge->heap[--merge->heap_count];
	replace_top(merge, top);
	merge->is_top_used = false;
}

void merge_refill(struct merge *merge)
{
	drop_used_top(merge);
	for (size_t source = 0; source < merge->source_count; source++) {
		if (merge->heads[source].is_full || !advance(merge, source))
			continue;

		struct merge_entry entry = { merge->heads[source].record.time_ns, source };
		size_t at = merge->heap_count++;

		for (; at && merge->heap[(at - 1) / 2].time_ns > entry.time_ns; at = (at - 1) / 2)
			merge->heap[at] = merge->heap[(at - 1) / 2];
		merge->heap[at] = entry;
	}
}

struct record *merge_next(struct merge *merge, uint64_t until_ns)
{
	drop_used_top(merge);
	if (!merge->heap_count || merge->heap[0].time_ns > until_ns)
		return NULL;
	merge->is_top_used = true;
	return &merge->heads[merge->heap[0].source].record;
}

size_t merge_last_source(const struct merge *merge)
{
	return merge->heap[0].source;
}

uint64_t merge_runner_up_ns(const struct merge *merge)
{
	uint64_t time_ns = UINT64_MAX;

	for (size_t child = 1; child <= 2 && child < merge->heap_count; child++) {
		if (merge->heap[child].time_ns < time_ns)
			time_ns = merge->heap[child].time_ns;
	}
	return time_ns;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/merge.h"

struct merge_head {
	struct record record;
	bool is_full;
};

void merge_init(struct merge *merge, size_t source_count, merge_read_fn *read, void *context)
{
	*merge = (struct merge){
		.read = read,
		.context = context,
		.source_count = source_count,
		.heads = memory_zeroed(source_count * sizeof(*merge->heads)),
	};
}

void merge_free(struct merge *merge)
{
	free(merge->heads);
	vector_free(&merge->heap);
}

static bool advance(struct merge *merge, size_t source)
{
	struct merge_head *head = &merge->heads[source];

	return head->is_full = merge->read(merge->context, source, &head->record);
}

static void drop_used_top(struct merge *merge)
{
	if (!merge->is_top_used)
		return;

	size_t source = merge->heap.items->source;

	if (advance(merge, source))
		time_heap_advance_first(&merge->heap, merge->heads[source].record.time_ns);
	else
		time_heap_drop_first(&merge->heap);
	merge->is_top_used = false;
}

void merge_refill(struct merge *merge)
{
	drop_used_top(merge);
	for (size_t source = 0; source < merge->source_count; source++) {
		if (!merge->heads[source].is_full && advance(merge, source))
			time_heap_push(&merge->heap,
				       (struct timed_source){ merge->heads[source].record.time_ns,
							      source });
	}
}

struct record *merge_next(struct merge *merge, uint64_t until_ns)
{
	drop_used_top(merge);
	if (!merge->heap.count || merge->heap.items->time_ns > until_ns)
		return NULL;
	merge->is_top_used = true;
	return &merge->heads[merge->heap.items->source].record;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "view/open_stacks.h"

#include "trace/copy.h"

struct kept_stack {
	const struct backtrace *stack;
	struct arena copies;
};

void open_stacks_keep(struct open_stacks *stacks, const struct event *entry)
{
	struct kept_stack *kept = stacks->spare.count ? stacks->spare.items[--stacks->spare.count]
						      : NEW(struct kept_stack);

	arena_reset(&kept->copies);
	kept->stack = backtrace_copy(&kept->copies, entry->stack);
	map_put(&stacks->by_id, entry->call->id, kept);
}

const struct backtrace *open_stacks_take(struct open_stacks *stacks, const struct event *event)
{
	struct kept_stack *kept =
		event->type == EVENT_EXIT ? map_take(&stacks->by_id, event->call->id) : NULL;

	if (!kept)
		return event->stack;
	vector_push(&stacks->spare, kept);
	return kept->stack;
}

void open_stacks_free(struct open_stacks *stacks)
{
	map_each(slot, &stacks->by_id)
		vector_push(&stacks->spare, slot->value);
	vector_each(kept, &stacks->spare) {
		arena_free(&(*kept)->copies);
		free(*kept);
	}
	vector_free(&stacks->spare);
	map_free(&stacks->by_id);
}

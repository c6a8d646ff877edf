// SPDX-License-Identifier: GPL-2.0-or-later
/* A call's stack comes with its entry. This keeps it until the exit. A zeroed one is empty. */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "trace/event.h"

struct open_stacks {
	struct map by_id;
	VECTOR(struct kept_stack *) spare;
};

/* Whether the event is the last of its call: an exit, a point, or an entry that is alone. */
static inline bool event_finishes_call(const struct event *event)
{
	return event_has_call(event) && (event->type != EVENT_ENTER || event->is_alone);
}

/* For an entry that has a stack, and whose exit is to come. */
void open_stacks_keep(struct open_stacks *stacks, const struct event *entry);

/* The stack of the call that this event finishes, or NULL. It lasts until the next is kept. */
const struct backtrace *open_stacks_take(struct open_stacks *stacks, const struct event *event);

void open_stacks_free(struct open_stacks *stacks);

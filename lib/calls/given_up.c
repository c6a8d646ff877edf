// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/given_up.h"

#include "calls/open_frames.h"
#include "calls/returns.h"
#include "calls/threads.h"

void given_up_pop_top(struct calls *calls, struct stack *stack)
{
	uint64_t position = stack_top(stack)->frame_id.position;

	open_frames_pop(calls, stack, END_UNSEEN, NULL);

	struct frame *jumper = stack_top(stack);

	if (!jumper || jumper->frame_id.position != position || jumper->is_given_up)
		return;
	if (returns_seen_at_site(calls, jumper))
		jumper->state = FRAME_AWAITS_RETURN_SITE;
	else
		open_frames_pop_tail(calls, stack);
}

/* The calls that jumped to one that is given up may return unseen with it. */
static void mark_stack(struct calls *calls, struct stack *stack)
{
	uint64_t position = 0;

	for (size_t i = stack->frames.count; i--;) {
		struct frame *frame = stack->frames.items[i];

		frame->is_given_up = traced_is_dropped_at(frame->traced,
							  calls->options.start_ns + calls->now_ns);
		if (frame->is_given_up)
			position = frame->frame_id.position;
		frame->is_doubtful |= frame->frame_id.position == position;
	}
	given_up_pop(calls, stack);
}

void given_up_reach(struct calls *calls, uint64_t time_ns)
{
	size_t count = vector_bisect(&calls->given_up, (*it)->dropped_ns <= time_ns);

	if (count)
		threads_each_stack(calls, mark_stack);
	for (; count; count--) {
		sink_emit(calls->sink,
			  &(struct event){ .type = EVENT_GIVEN_UP,
					   .time_ns = calls->now_ns,
					   .function = &calls->given_up.items[0]->function });
		vector_remove(&calls->given_up, 0);
	}
}

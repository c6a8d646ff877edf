// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/returns.h"

#include "calls/open_frames.h"

enum {
	MOST_TAIL_CALLERS = 4096
};

static bool is_now(const struct calls *calls, const struct period *period)
{
	return period_has(period, calls->options.start_ns + calls->now_ns);
}

static const struct period *landing_of(const struct frame *frame)
{
	return frame->landings ? map_get(frame->landings, frame->spot.caller - frame->bias) : NULL;
}

bool returns_will_land(const struct calls *calls, const struct frame *frame)
{
	return is_now(calls, landing_of(frame));
}

bool returns_will_land_since_entry(const struct calls *calls, const struct frame *frame)
{
	return returns_will_land(calls, frame) &&
	       period_has(landing_of(frame), calls->options.start_ns + frame->call.start_ns);
}

bool returns_has_exits(const struct calls *calls, const struct frame *frame)
{
	if (frame->traced->is_import)
		return is_now(calls, frame->traced->callee_exits);
	return is_now(calls, frame->last_jump->target_exits);
}

bool returns_may_be_rebound(const struct calls *calls, const struct process *process,
			    const struct traced *traced)
{
	return traced->is_seen_in_library && map_get(&calls->reloaded, process->pid) &&
	       !map_get(&process->confirmed, (uintptr_t)traced);
}

void returns_note_caller(struct calls *calls, const struct frame *frame)
{
	uint64_t return_vaddr = frame->spot.caller - frame->bias;

	if (calls->tail_callers.count < MOST_TAIL_CALLERS &&
	    map_add(&calls->known_tail_callers, (uintptr_t)frame->traced ^ return_vaddr << 32))
		vector_push(&calls->tail_callers, { (struct traced *)frame->traced, return_vaddr });
}

static enum frame_state state_now(const struct calls *calls, const struct frame *frame)
{
	if (returns_will_land(calls, frame))
		return FRAME_LANDING;
	if (!returns_has_exits(calls, frame))
		return FRAME_AWAY;
	return frame->traced->is_import ? FRAME_LANDING : FRAME_HANDED_OVER;
}

void returns_review(struct calls *calls, struct stack *stack)
{
	uint64_t position_above = 0;

	for (size_t i = stack->frames.count; i--;) {
		struct frame *frame = stack->frames.items[i];

		/* One that has jumped to a traced function returns when that one does. */
		if (frame->spot.position != position_above &&
		    (frame->state == FRAME_LANDING ||
		     (frame->state == FRAME_HANDED_OVER && frame->last_jump->target_exits)))
			frame->state = state_now(calls, frame);
		position_above = frame->spot.position;
	}
	if (stack_top(stack) && stack_top(stack)->state == FRAME_AWAY)
		frames_await(calls, stack);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/returns.h"

#include "calls/open_frames.h"

enum {
	MAX_TAIL_CALLERS = 4096
};

static bool is_now(const struct calls *calls, const struct period *period)
{
	return period_has(period, calls->options.start_ns + calls->now_ns);
}

static const struct period *return_site_of(const struct frame *frame)
{
	return frame->return_sites
		       ? map_get(frame->return_sites, frame->frame_id.caller - frame->bias)
		       : NULL;
}

bool returns_seen_at_site(const struct calls *calls, const struct frame *frame)
{
	return is_now(calls, return_site_of(frame));
}

bool returns_seen_at_site_since_entry(const struct calls *calls, const struct frame *frame)
{
	return returns_seen_at_site(calls, frame) &&
	       period_has(return_site_of(frame), calls->options.start_ns + frame->call.start_ns);
}

bool returns_seen_at_exits(const struct calls *calls, const struct frame *frame)
{
	if (frame->traced->is_import)
		return is_now(calls, frame->traced->library_exits);
	return is_now(calls, frame->last_jump->exit.jump.target_exits);
}

bool returns_may_be_rebound(const struct calls *calls, const struct process *process,
			    const struct traced *traced)
{
	return traced->is_seen_in_library && map_get(&calls->reloaded, process->pid) &&
	       !map_get(&process->confirmed, (uintptr_t)traced);
}

void returns_note_caller(struct calls *calls, const struct frame *frame)
{
	uint64_t return_vaddr = frame->frame_id.caller - frame->bias;

	if (calls->tail_callers.count < MAX_TAIL_CALLERS &&
	    map_add(&calls->known_tail_callers, (uintptr_t)frame->traced ^ return_vaddr << 32))
		vector_push(&calls->tail_callers, { frame->traced, return_vaddr });
}

static enum frame_state state_now(const struct calls *calls, const struct frame *frame)
{
	if (returns_seen_at_site(calls, frame))
		return FRAME_AWAITS_RETURN_SITE;
	if (!returns_seen_at_exits(calls, frame))
		return FRAME_AWAITS_ENTRY;
	return frame->traced->is_import ? FRAME_AWAITS_RETURN_SITE : FRAME_AWAITS_EXIT;
}

void returns_review(struct calls *calls, struct stack *stack)
{
	uint64_t position_above = 0;

	for (size_t i = stack->frames.count; i--;) {
		struct frame *frame = stack->frames.items[i];

		/* One that has jumped to a traced function returns when that one does. */
		if (frame->frame_id.position != position_above &&
		    (frame->state == FRAME_AWAITS_RETURN_SITE ||
		     (frame->state == FRAME_AWAITS_EXIT && frame->last_jump &&
		      frame->last_jump->exit.jump.target_exits)))
			frame->state = state_now(calls, frame);
		position_above = frame->frame_id.position;
	}
	if (stack_top(stack) && stack_top(stack)->state == FRAME_AWAITS_ENTRY)
		open_frames_await_entry(calls, stack);
}

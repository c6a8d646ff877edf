// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/pair.h"

#include "base/text.h"
#include "calls/frames.h"
#include "calls/threads.h"

/* The bits above these may hold a signature. */
#define ADDRESS_MASK (((uint64_t)1 << 48) - 1)

struct hit {
	struct calls *calls;
	const struct record *record;
	const struct action *action;
	struct thread *thread;
	struct stack *stack;
	struct spot spot;
};

/* Closes the frames deeper than the hit, and gives the one at its very position, if any. */
static struct frame *unwind_to(const struct hit *hit)
{
	frames_abandon(hit->calls, hit->stack, hit->spot.position - 1, END_UNWOUND);

	struct frame *top = stack_top(hit->stack);

	return top && top->spot.position == hit->spot.position ? top : NULL;
}

static bool has_jumped_here(const struct frame *frame, const struct hit *hit)
{
	if (frame->spot.caller != hit->spot.caller)
		return false;
	if (frame->state == FRAME_AWAY)
		return frame->target == hit->record->bias + hit->action->traced->vaddrs.start;
	return frame->state == FRAME_HANDED_OVER;
}

/* Whether this is the compiler's split of the function on top, and so still the same call. */
static bool continues(const struct frame *top, const struct hit *hit)
{
	const struct traced *traced = hit->action->traced;

	return traced->is_part && top && !top->traced->is_part &&
	       text_equal(top->traced->function.name, traced->function.name) &&
	       (top->spot.position == hit->spot.position ||
		range_has(top->traced->vaddrs, hit->spot.caller - top->bias));
}

static void on_enter(const struct hit *hit)
{
	if (hit->action->traced->is_dropped ||
	    map_take(&hit->thread->process->loops, hit->spot.position))
		return;

	struct frame *same = unwind_to(hit);

	if (same && has_jumped_here(same, hit))
		same->state = FRAME_HANDED_OVER;
	else if (same)
		frames_abandon(hit->calls, hit->stack, hit->spot.position, END_UNWOUND);
	if (stack_top(hit->stack) && stack_top(hit->stack)->state == FRAME_AWAY)
		frames_close_tail(hit->calls, hit->stack);
	if (continues(stack_top(hit->stack), hit))
		return;

	struct frame *frame = frames_new(hit->calls);

	frame->traced = hit->action->traced;
	frame->spot = hit->spot;
	frame->bias = hit->record->bias;
	frame->call.pid = hit->record->pid;
	frame->call.tid = hit->record->tid;
	frames_open(hit->calls, hit->stack, frame);
}

/* The frame that an exit belongs to. A call that began before the trace did has none. */
static struct frame *leaving_frame(const struct hit *hit)
{
	struct frame *frame = unwind_to(hit);
	uint64_t owner = hit->action->owner_vaddr;

	if (!frame)
		return NULL;

	bool is_own = !owner || owner == frame->traced->vaddrs.start;

	if (frame->state == FRAME_AWAY ? owner && frame->target == hit->record->bias + owner
				       : is_own || frame->state == FRAME_HANDED_OVER) {
		if (frame->spot.caller == hit->spot.caller)
			return frame;
	}
	frames_abandon(hit->calls, hit->stack, hit->spot.position, END_UNWOUND);
	return NULL;
}

static void on_jump(const struct hit *hit)
{
	const struct action *action = hit->action;
	uint64_t target =
		action->value_slot == NO_SLOT ? 0 : record_word(hit->record, action->value_slot);

	for (size_t i = 0; i < COUNT_OF(action->inside); i++) {
		if (range_has(action->inside[i], target - hit->record->bias))
			return;
	}

	struct frame *frame = leaving_frame(hit);

	if (!frame)
		return;
	if (action->is_followed)
		frame->state = FRAME_HANDED_OVER;
	else if (target || action->target_vaddr)
		frames_await(hit->calls, hit->stack,
			     target ?: hit->record->bias + action->target_vaddr);
	else
		frames_close_tail(hit->calls, hit->stack);
}

static void on_return(const struct hit *hit)
{
	struct value ret = {
		.kind = VALUE_REGISTER,
		.integer = record_word(hit->record, hit->action->value_slot),
	};

	if (!leaving_frame(hit))
		return;
	while (stack_top(hit->stack) && stack_top(hit->stack)->spot.position == hit->spot.position)
		frames_close(hit->calls, hit->stack, END_RETURN, &ret);
}

static void on_loop(const struct hit *hit)
{
	map_add(&hit->thread->process->loops, hit->spot.position);
}

void pair_hit(struct calls *calls, const struct record *record)
{
	static void (*const handlers[])(const struct hit *) = {
		[ACTION_ENTER] = on_enter,
		[ACTION_LOOP] = on_loop,
		[ACTION_JUMP] = on_jump,
		[ACTION_RETURN] = on_return,
	};
	struct hit hit = { .calls = calls, .record = record, .thread = threads_of(calls, record) };

	vector_each(action, &record->site->actions) {
		if (action->condition.code &&
		    !arch_condition_holds(action->condition,
					  record_word(record, action->condition_slot)))
			continue;
		hit.action = action;
		hit.spot.position = record_word(record, action->stack_slot) + action->stack_delta;
		hit.spot.caller = record_word(record, action->caller_slot) & ADDRESS_MASK;
		hit.stack = &hit.thread->home;
		handlers[action->kind](&hit);
	}
}

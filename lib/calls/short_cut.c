// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two kinds of hit are taken here, on a thread's own stack: the entry of a function below a frame
 * that is running, and the return of the top frame to its caller.
 */
#include "calls/short_cut.h"

#include "arch/stack.h"
#include "calls/arguments.h"
#include "calls/given_up.h"
#include "calls/open_frames.h"
#include "calls/pair.h"
#include "calls/stacks.h"
#include "calls/threads.h"

/* Whether the site always means one thing, in a frame that its record tells in full. */
static inline bool is_plain(const struct site *site)
{
	const struct action *action = site->actions.items;

	return site->actions.count == 1 && !site->is_go && !site->is_uretprobe &&
	       !action->lifetime && !action->is_guarded && !action->condition.code &&
	       action->caller_fetch != NO_FETCH;
}

static inline bool is_running(const struct frame *frame)
{
	return frame->state == FRAME_RUNNING && !frame->is_given_up;
}

static inline bool begins_call(const struct thread *thread, const struct traced *traced,
			       struct frame_id frame_id)
{
	const struct frame *top = stack_top(&thread->own_stack);

	if (traced->is_import || traced->is_part || traced->is_dropped ||
	    thread->process->loops.count)
		return false;
	return !top ||
	       (is_running(top) && frame_id.position < top->frame_id.position &&
		top->frame_id.position - frame_id.position <= stacks_reach(thread->process));
}

static inline bool ends_top(const struct stack *stack, const struct action *action,
			    struct frame_id frame_id)
{
	const struct frame *top = stack_top(stack);
	size_t count = stack->frames.count;

	return top && top->frame_id.position == frame_id.position &&
	       top->frame_id.caller == frame_id.caller && is_running(top) &&
	       !top->traced->has_uretprobe &&
	       (!action->exit.owner_vaddr ||
		action->exit.owner_vaddr == top->traced->vaddrs.start) &&
	       (count == 1 ||
		stack->frames.items[count - 2]->frame_id.position != frame_id.position);
}

static inline struct frame_id frame_id_of(const struct action *action, const struct record *record)
{
	return (struct frame_id){ record_word(record, action->stack_fetch) + action->stack_delta,
				  arch_return_address(record_word(record, action->caller_fetch)) };
}

static __attribute__((noinline)) bool on_enter(struct calls *calls, const struct record *record,
					       struct thread *thread, const struct action *action)
{
	struct frame_id frame_id = frame_id_of(action, record);

	if (!stacks_is_only_own(thread, frame_id.position) ||
	    !begins_call(thread, action->entry.traced, frame_id))
		return pair_hit(calls, record);

	struct frame *frame = open_frames_of_hit(calls, record, action, frame_id);

	if (frame)
		open_frames_push(calls, &thread->own_stack, frame, record->stack);
	else
		thread->rejected = frame_id;
	return true;
}

static __attribute__((noinline)) bool on_return(struct calls *calls, const struct record *record,
						struct thread *thread, const struct action *action)
{
	struct frame_id frame_id = frame_id_of(action, record);
	struct stack *stack = &thread->own_stack;

	if (!stacks_is_only_own(thread, frame_id.position) || !ends_top(stack, action, frame_id))
		return pair_hit(calls, record);
	thread->returned = frame_id;
	open_frames_pop(calls, stack, END_RETURN,
			arguments_read_result(calls, stack_top(stack), record, action));
	given_up_pop(calls, stack);
	return true;
}

bool short_cut_hit(struct calls *calls, const struct record *record)
{
	struct thread *thread = threads_recent(calls, record);
	const struct action *action = record->hit.site->actions.items;

	if (!thread || calls->options.wants_cpu || !is_plain(record->hit.site))
		return pair_hit(calls, record);
	if (action->kind == ACTION_ENTER)
		return on_enter(calls, record, thread, action);
	if (action->kind == ACTION_RETURN)
		return on_return(calls, record, thread, action);
	return pair_hit(calls, record);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/pair.h"

#include "arch/stack.h"
#include "base/text.h"
#include "calls/arguments.h"
#include "calls/cpu_time.h"
#include "calls/exceptions.h"
#include "calls/given_up.h"
#include "calls/open_frames.h"
#include "calls/panics.h"
#include "calls/returns.h"
#include "calls/stacks.h"
#include "calls/threads.h"

enum {
	MIN_PAGE_SIZE = 4096
};

struct hit {
	struct calls *calls;
	const struct record *record;
	const struct action *action;
	struct thread *thread;
	struct stack *stack;
	struct frame_id frame_id;
};

/* Another tracer's uretprobe swaps a return address for the start of a page of the kernel's. */
static bool has_same_caller(const struct frame *frame, const struct hit *hit)
{
	uint64_t caller = hit->frame_id.caller;

	return caller == frame->frame_id.caller || (caller && caller % MIN_PAGE_SIZE == 0);
}

static void unwind(const struct hit *hit, uint64_t position)
{
	const struct frame *top = stack_top(hit->stack);

	if (!top || top->frame_id.position > position)
		return;
	stacks_note_unwound(hit->thread->process, top);
	open_frames_abandon(hit->calls, hit->stack, position, END_UNWOUND);
}

/* Closes the frames deeper than the hit, and gives the one at its very position, if any. */
static struct frame *unwind_to(const struct hit *hit)
{
	unwind(hit, hit->frame_id.position - 1);

	struct frame *top = stack_top(hit->stack);

	return top && top->frame_id.position == hit->frame_id.position ? top : NULL;
}

static uint64_t loop_key(const struct hit *hit)
{
	uint64_t goroutine = hit->stack->kind == STACK_GOROUTINE ? hit->stack->key : 0;

	return hit->frame_id.position + goroutine * 0x100000001b3;
}

/* Whether the function that the caller called is being entered: again, so the last call is over. */
static bool is_called_anew(const struct hit *hit)
{
	size_t first = hit->stack->frames.count - 1;

	while (first &&
	       hit->stack->frames.items[first - 1]->frame_id.position == hit->frame_id.position)
		first--;
	return hit->stack->frames.items[first]->traced == hit->action->entry.traced;
}

static bool has_jumped_here(const struct frame *frame, const struct hit *hit)
{
	const struct traced *traced = hit->action->entry.traced;

	if (frame->state == FRAME_RUNNING || !has_same_caller(frame, hit))
		return false;
	if (frame->target == hit->record->hit.bias + traced->vaddrs.start)
		return true;
	return (frame->state == FRAME_AWAITS_RETURN_SITE ||
		(frame->state == FRAME_AWAITS_ENTRY && traced->is_import)) &&
	       !is_called_anew(hit);
}

/* A uretprobe has replaced the return address by the second hit. */
static bool is_restarted(const struct frame *frame, const struct hit *hit)
{
	const struct traced *traced = hit->action->entry.traced;

	return traced->may_restart && frame->traced == traced && frame->state == FRAME_RUNNING &&
	       (traced->has_uretprobe || has_same_caller(frame, hit));
}

/* Whether this is still the call on top: the compiler's split of it, or a library call arriving. */
static bool continues(const struct frame *top, const struct hit *hit)
{
	const struct traced *traced = hit->action->entry.traced;

	if (!top || !(top->traced->is_import || (traced->is_part && !top->traced->is_part)))
		return false;
	return text_equal(top->traced->function.name, traced->function.name) &&
	       (top->frame_id.position == hit->frame_id.position ||
		range_has(top->traced->vaddrs, hit->frame_id.caller - top->bias));
}

static struct frame *frame_of(const struct hit *hit)
{
	return open_frames_of_hit(hit->calls, hit->record, hit->action, hit->frame_id);
}

/* Something is happening below the top frame, so a jump of its own has led to untraced code. */
static void settle_top(const struct hit *hit)
{
	if (stack_top(hit->stack) && stack_top(hit->stack)->state == FRAME_AWAITS_ENTRY)
		open_frames_pop_tail(hit->calls, hit->stack);
	open_frames_pop_unconfirmed(hit->calls, hit->stack);
}

static void on_enter(const struct hit *hit)
{
	const struct traced *traced = hit->action->entry.traced;

	if (map_take(&hit->thread->process->loops, loop_key(hit)) ||
	    traced_is_dropped_at(traced, hit->record->time_ns))
		return;

	struct frame *same = unwind_to(hit);

	if (same && is_restarted(same, hit))
		return;
	if (same && !has_jumped_here(same, hit))
		unwind(hit, hit->frame_id.position);
	else if (same && same->state == FRAME_AWAITS_ENTRY)
		same->state = FRAME_AWAITS_EXIT;
	settle_top(hit);
	if (continues(stack_top(hit->stack), hit))
		return;

	struct frame *frame = frame_of(hit);

	if (!frame) {
		hit->thread->rejected = hit->frame_id;
		return;
	}
	frame->state = traced->is_import ? FRAME_AWAITS_RETURN_SITE : FRAME_RUNNING;
	frame->may_be_rebound = returns_may_be_rebound(hit->calls, hit->thread->process, traced);
	open_frames_push(hit->calls, hit->stack, frame, hit->record->stack);
	if (traced->is_import && traced->has_returns && !returns_seen_at_exits(hit->calls, frame) &&
	    !returns_seen_at_site(hit->calls, frame))
		open_frames_pop_tail(hit->calls, hit->stack);
}

static void on_point(const struct hit *hit)
{
	if (traced_is_dropped_at(hit->action->entry.traced, hit->record->time_ns))
		return;

	const struct frame *same = unwind_to(hit);

	/* Where a call pushes nothing, this may be a dead callee of the point's function. */
	if (same && !arch.call_push && same->state == FRAME_RUNNING &&
	    !same->traced->has_uretprobe && same->frame_id.caller != hit->frame_id.caller)
		unwind(hit, hit->frame_id.position);
	settle_top(hit);

	struct frame *frame = frame_of(hit);

	if (frame)
		open_frames_emit_point(hit->calls, hit->stack, frame, hit->record);
}

/* Whether a frame can be the one that is running the code of the hit. */
static bool is_running(const struct frame *frame, const struct hit *hit)
{
	uint64_t owner = hit->action->exit.owner_vaddr;

	if (frame->state == FRAME_RUNNING)
		return !owner || owner == frame->traced->vaddrs.start;
	return frame->state == FRAME_AWAITS_RETURN_SITE ||
	       (!owner && frame->state == FRAME_AWAITS_EXIT) ||
	       frame->target == hit->record->hit.bias + owner;
}

/*
 * strdup jumps to memcpy, whose exits may be probed for its own callers. Only the return site has
 * fetched what strdup's result needs.
 */
static bool is_passing_through(const struct frame *frame, const struct hit *hit)
{
	return hit->action->lifetime && frame->state == FRAME_AWAITS_RETURN_SITE &&
	       hit->record->hit.site->binary != frame->traced->binary &&
	       has_same_caller(frame, hit) && !returns_seen_at_exits(hit->calls, frame);
}

/* The frame that an exit belongs to. A call that began before the trace did has none. */
static struct frame *leaving_frame(const struct hit *hit)
{
	struct frame *frame = unwind_to(hit);
	bool is_uretprobe = hit->record->hit.site->is_uretprobe;

	if (!frame) {
		stacks_note_unmatched_return(hit->thread->process, hit->frame_id);
		return NULL;
	}
	if ((frame->traced->has_uretprobe && !is_uretprobe) || is_passing_through(frame, hit))
		return NULL;
	/* While an auxiliary site moves to another event, each of its hits is recorded twice. */
	if (hit->action->lifetime && frame->last_jump == hit->action && has_same_caller(frame, hit))
		return NULL;
	if (is_running(frame, hit) && (is_uretprobe || has_same_caller(frame, hit)))
		return frame;
	/* A later call would have shown its entry, so this one has changed its return address. */
	if (frame->state == FRAME_RUNNING &&
	    hit->action->exit.owner_vaddr == frame->traced->vaddrs.start)
		open_frames_pop_tail(hit->calls, hit->stack);
	unwind(hit, hit->frame_id.position);
	return NULL;
}

static void on_jump(const struct hit *hit)
{
	const struct exit_action *exit = &hit->action->exit;
	uint64_t bias = hit->record->hit.bias;
	uint64_t target = exit->jump.target_vaddr ? bias + exit->jump.target_vaddr : 0;

	if (exit->jump.target_fetch != NO_FETCH)
		target = record_word(hit->record, exit->jump.target_fetch);
	for (size_t i = 0; i < COUNT_OF(exit->jump.inside); i++) {
		if (range_has(exit->jump.inside[i], target - bias))
			return;
	}

	struct frame *frame = leaving_frame(hit);

	if (!frame)
		return;
	if (frame->state == FRAME_RUNNING)
		returns_note_caller(hit->calls, frame);
	frame->target = target;
	frame->last_jump = hit->action;
	if (frame->state == FRAME_AWAITS_RETURN_SITE || returns_seen_at_site(hit->calls, frame))
		frame->state = FRAME_AWAITS_RETURN_SITE;
	else if (returns_seen_at_exits(hit->calls, frame))
		frame->state = FRAME_AWAITS_EXIT;
	else if (target)
		open_frames_await_entry(hit->calls, hit->stack);
	else
		open_frames_pop_tail(hit->calls, hit->stack);
}

/* What it jumped to through a pointer was not planned to fetch its values, but its caller was. */
static bool is_left_to_return_site(const struct frame *frame, const struct hit *hit)
{
	return frame->state == FRAME_AWAITS_RETURN_SITE && hit->action->kind == ACTION_RETURN &&
	       returns_seen_at_site(hit->calls, frame) &&
	       arguments_lack_after(frame, hit->record, hit->action);
}

/* The top frame returns, and with it those that jumped to it. */
static void return_all(const struct hit *hit)
{
	hit->thread->returned = hit->frame_id;
	for (struct frame *top; (top = stack_top(hit->stack)) &&
				top->frame_id.position == hit->frame_id.position &&
				!is_left_to_return_site(top, hit);)
		open_frames_pop(hit->calls, hit->stack, END_RETURN,
				arguments_read_result(hit->calls, top, hit->record, hit->action));
}

static void on_return(const struct hit *hit)
{
	const struct frame *frame = leaving_frame(hit);

	if (!frame)
		return;
	if (frame->may_be_rebound)
		map_add(&hit->thread->process->confirmed, (uintptr_t)frame->traced);
	return_all(hit);
}

static void on_return_site(const struct hit *hit)
{
	/* A return leaves its address behind; a branch to the same place seldom finds it there. */
	if (hit->frame_id.caller != hit->record->hit.bias + hit->action->return_site.return_vaddr)
		return;

	const struct frame *frame = unwind_to(hit);

	if (frame && frame->state != FRAME_RUNNING &&
	    frame->frame_id.caller == hit->frame_id.caller)
		return_all(hit);
}

static void close_dead_frames(const struct hit *hit)
{
	const struct frame *same = unwind_to(hit);

	/* The hooked function may itself be traced, and be there already. */
	if (hit->action->hook.kind == HOOK_LAST_CATCH || hit->action->hook.kind == HOOK_UNCAUGHT)
		unwind(hit, UINT64_MAX);
	else if (same && same->frame_id.caller != hit->frame_id.caller)
		unwind(hit, hit->frame_id.position);
}

/* runtime.deferreturn is called without a recovery too, but then below any panic. */
static void on_goroutine_catch(const struct hit *hit)
{
	enum runtime_hook hook = hit->action->hook.kind;
	uint64_t position = hook == HOOK_UNCAUGHT ? UINT64_MAX : hit->frame_id.position;

	if (hook == HOOK_CATCH || hook == HOOK_UNCAUGHT)
		hit->calls->caught = panics_latest(hit->stack, position);
	close_dead_frames(hit);
	hit->calls->caught = NULL;
	if (hook == HOOK_THROW)
		panics_start(hit->calls, hit->stack, position, hit->record, hit->action);
	else
		panics_end(hit->stack, position);
}

static void on_catch(const struct hit *hit)
{
	uint64_t position = hit->frame_id.position;

	if (hit->stack->kind == STACK_GOROUTINE)
		return on_goroutine_catch(hit);
	if (hit->action->hook.kind == HOOK_THROW) {
		close_dead_frames(hit);
		exceptions_throw(hit->calls, hit->stack, hit->record, hit->action);
		return;
	}
	exceptions_begin_catch(hit->calls, hit->stack, position, hit->record, hit->action);
	close_dead_frames(hit);
	exceptions_end_catch(hit->calls, hit->stack, position);
}

static void on_loop(const struct hit *hit)
{
	const struct traced *looping = hit->action->exit.looping;

	if (!looping || !traced_is_dropped_at(looping, hit->record->time_ns))
		map_add(&hit->thread->process->loops, loop_key(hit));
}

static void on_hook(const struct hit *hit)
{
	const struct hook_action *hook = &hit->action->hook;
	struct range memory = { 0 };

	if (hook->start_fetch != NO_FETCH) {
		memory.start = record_word(hit->record, hook->start_fetch);
		memory.end = memory.start + record_word(hit->record, hook->size_fetch);
	}
	stacks_note_hook(hit->calls, hit->thread, hook->kind, memory);
}

static bool applies(const struct calls *calls, const struct action *action,
		    const struct record *record)
{
	if (action->lifetime &&
	    action->lifetime->until_ns <= calls->options.start_ns + calls->now_ns)
		return false;
	if (action->is_guarded && record_word(record, action->guard_fetches[0]) !=
					  record_word(record, action->guard_fetches[1]))
		return false;
	return !action->condition.code ||
	       arch_condition_holds(action->condition,
				    record_word(record, action->condition_fetch));
}

static struct frame_id frame_id_of(const struct action *action, const struct record *record)
{
	struct frame_id frame_id = { record_word(record, action->stack_fetch) + action->stack_delta,
				     0 };

	if (action->kind == ACTION_CALL)
		frame_id.caller = record->hit.bias + action->entry.return_vaddr;
	else if (action->kind == ACTION_CATCH && action->hook.return_vaddr)
		frame_id.caller = record->hit.bias + action->hook.return_vaddr;
	else if (action->caller_fetch != NO_FETCH)
		frame_id.caller = arch_return_address(record_word(record, action->caller_fetch));
	return frame_id;
}

/*
 * Where a call pushes nothing, a function may keep its return address in a spare register and call
 * with no frame. The callee is then given a position just below, as if the call had pushed.
 */
static void nest_in_frameless(struct hit *hit)
{
	for (size_t i = arch.call_push ? 0 : hit->stack->frames.count; i--;) {
		const struct frame *frame = hit->stack->frames.items[i];

		if (frame->frame_id.position < hit->frame_id.position)
			continue;
		if (frame->frame_id.position == hit->frame_id.position &&
		    frame->state == FRAME_RUNNING &&
		    range_has(frame->traced->vaddrs, hit->frame_id.caller - frame->bias) &&
		    !range_has(frame->traced->vaddrs, frame->frame_id.caller - frame->bias) &&
		    hit->action->kind != ACTION_POINT && hit->action->kind != ACTION_CATCH)
			hit->frame_id.position -= sizeof(uint64_t);
		return;
	}
}

/* Only once: what the call left below the stack is found by any branch to its return site too. */
static bool take_frame_id(struct frame_id *frame_id, const struct hit *hit)
{
	bool is_same = frame_id->position == hit->frame_id.position &&
		       frame_id->caller == hit->frame_id.caller;

	if (is_same && hit->action->kind != ACTION_JUMP)
		frame_id->position = 0;
	return is_same;
}

/* Whether the hit comes from a call of a traced function, and so costs no more than was asked. */
static bool is_for_traced(const struct hit *hit)
{
	if (take_frame_id(&hit->thread->rejected, hit) ||
	    (hit->action->kind == ACTION_RETURN_SITE && hit->action->return_site.follows_own_call &&
	     take_frame_id(&hit->thread->returned, hit)))
		return true;
	for (size_t i = hit->stack->frames.count; i--;) {
		const struct frame *frame = hit->stack->frames.items[i];

		if (frame->frame_id.position >= hit->frame_id.position)
			return frame->frame_id.position == hit->frame_id.position &&
			       has_same_caller(frame, hit);
	}
	return false;
}

bool pair_hit(struct calls *calls, const struct record *record)
{
	static void (*const handlers[])(const struct hit *) = {
		[ACTION_RETURN_SITE] = on_return_site,
		[ACTION_ENTER] = on_enter,
		[ACTION_POINT] = on_point,
		[ACTION_LOOP] = on_loop,
		[ACTION_JUMP] = on_jump,
		[ACTION_JUMP_IN] = on_enter,
		[ACTION_CALL] = on_enter,
		[ACTION_RETURN] = on_return,
		[ACTION_CATCH] = on_catch,
	};
	struct hit hit = { .calls = calls, .record = record, .thread = threads_of(calls, record) };
	const struct site *site = record->hit.site;
	bool is_wanted = false;

	for (size_t i = 0; i < site->actions.count; i++) {
		const struct action *action = &site->actions.items[i];

		if (!applies(calls, action, record))
			continue;
		hit.action = action;
		if (action->kind == ACTION_HOOK) {
			on_hook(&hit);
			continue;
		}
		hit.frame_id = frame_id_of(action, record);
		hit.stack = stacks_find(calls, hit.thread, record, &hit.frame_id);
		if (calls->options.wants_cpu)
			calls->cpu_clock = cpu_time_read(calls, hit.thread, hit.stack);
		given_up_pop(calls, hit.stack);
		nest_in_frameless(&hit);
		is_wanted |= action->lifetime && is_for_traced(&hit);
		handlers[action->kind](&hit);
		given_up_pop(calls, hit.stack);
		stacks_tidy(calls, hit.thread, hit.stack);
	}
	return is_wanted || !site_is_auxiliary(site);
}

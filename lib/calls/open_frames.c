// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/open_frames.h"

#include "calls/arguments.h"
#include "calls/panics.h"
#include "calls/returns.h"

/* Beyond this many in a thread, the kernel does not arm a uretprobe. */
enum {
	MAX_URETPROBES = 64
};

/* Something is being reported ahead of the held calls on top of the stack. */
static void overtake_held(const struct stack *stack)
{
	for (size_t i = stack->frames.count; i--;) {
		struct frame *frame = stack->frames.items[i];

		if (!frame->is_held || frame->call.is_late)
			return;
		frame->call.is_late = true;
	}
}

static inline void place_call(struct calls *calls, const struct stack *stack, struct frame *frame)
{
	size_t above = stack->frames.count;

	/* A held call is reported after the calls inside it, if at all, and so has no children. */
	if (above && stack_top(stack)->is_held) {
		frame->call.holder = stack_top(stack)->call.id;
		above = stack_top(stack)->reported_above;
		if (!frame->is_held)
			overtake_held(stack);
	} else if (above) {
		frame->call.holder = stack_top(stack)->call.holder;
	}

	const struct frame *parent = above ? stack->frames.items[above - 1] : NULL;

	frame->reported_above = above;
	frame->call.id = ++calls->last_id;
	frame->call.parent = parent ? parent->call.id : 0;
	frame->call.depth = parent ? parent->call.depth + 1 : 0;
	frame->call.task = stack->task;
	frame->call.start_ns = calls->now_ns;
	frame->call.cpu_clock = calls->cpu_clock;
}

void open_frames_emit_point(struct calls *calls, struct stack *stack, struct frame *frame,
			    const struct record *record)
{
	struct event event = { .type = EVENT_POINT,
			       .time_ns = calls->now_ns,
			       .call = &frame->call,
			       .stack = record->stack };

	place_call(calls, stack, frame);
	if (record->kind == RECORD_POINT) {
		frame->call.function = record->point->function;
		frame->call.args = record->point->args;
		event.kind = record->point->kind;
		event.detail = record->point->detail;
	} else {
		frame->call.function = &frame->traced->function;
		event.kind = frame->traced->point_kind;
	}
	sink_emit(calls->sink, &event);
	vector_push(&calls->spare, frame);
}

static void emit_entry(struct calls *calls, const struct frame *frame,
		       const struct backtrace *backtrace)
{
	calls->entry.time_ns = frame->call.start_ns;
	calls->entry.call = &frame->call;
	calls->entry.stack = backtrace;
	sink_emit(calls->sink, &calls->entry);
}

static void hold_stack(struct frame *frame, const struct backtrace *backtrace)
{
	size_t size = backtrace->count * sizeof(*backtrace->frames);

	frame->held_stack = *backtrace;
	frame->held_stack.frames =
		memcpy(arena_alloc(&frame->values, size), backtrace->frames, size);
}

void open_frames_push(struct calls *calls, struct stack *stack, struct frame *frame,
		      const struct backtrace *backtrace)
{
	place_call(calls, stack, frame);
	frame->call.function = &frame->traced->function;
	frame->is_doubtful = calls->open_gaps;
	frame->call.is_doubtful = calls->open_gaps;
	if (calls->options.wants_exits)
		vector_push(&stack->frames, frame);
	else
		vector_push(&calls->spare, frame);
	if (!frame->is_held)
		emit_entry(calls, frame, backtrace);
	else if (backtrace && backtrace->count)
		hold_stack(frame, backtrace);
}

/* Among records that were lost, another may have been thrown. */
static const struct value *exception_of(const struct calls *calls, const struct frame *frame)
{
	return frame->is_doubtful ? NULL : frame->exception ?: calls->caught;
}

/* False if the call is not to be reported after all. */
static __attribute__((noinline)) bool emit_held_entry(struct calls *calls, struct stack *stack,
						      const struct frame *frame, enum call_end end)
{
	if (!arguments_pass_at_end(frame)) {
		calls->untested +=
			(end == END_TAIL || end == END_UNSEEN) && arguments_may_pass(frame);
		return false;
	}
	overtake_held(stack);
	emit_entry(calls, frame, frame->held_stack.count ? &frame->held_stack : NULL);
	return true;
}

void open_frames_pop(struct calls *calls, struct stack *stack, enum call_end end,
		     const struct value *ret)
{
	struct frame *frame = stack->frames.items[--stack->frames.count];
	struct cpu_clock before = frame->call.cpu_clock;
	struct event *event = &calls->exit;

	event->time_ns = calls->now_ns;
	event->call = &frame->call;
	event->end = end;
	event->ret = ret;
	event->after = frame->after;
	event->has_cpu = before.era && before.era == calls->cpu_clock.era && end == END_RETURN;
	event->cpu_ns = event->has_cpu ? calls->cpu_clock.ran_ns - before.ran_ns : 0;
	event->exception = end == END_UNWOUND ? exception_of(calls, frame) : NULL;
	vector_push(&calls->spare, frame);
	if (!frame->is_held || emit_held_entry(calls, stack, frame, end))
		sink_emit(calls->sink, event);
}

void open_frames_pop_tail(struct calls *calls, struct stack *stack)
{
	uint64_t position = stack_top(stack)->frame_id.position;

	while (stack_top(stack) && stack_top(stack)->frame_id.position == position)
		open_frames_pop(calls, stack, END_TAIL, NULL);
}

static bool is_unconfirmed(const struct calls *calls, const struct frame *frame)
{
	return frame->may_be_rebound && !returns_seen_at_site_since_entry(calls, frame);
}

void open_frames_pop_unconfirmed(struct calls *calls, struct stack *stack)
{
	const struct frame *top = stack_top(stack);

	if (!top || !is_unconfirmed(calls, top))
		return;
	if (!calls->has_warned_of_rebinding && calls->options.reporter)
		report(calls->options.reporter, REPORT_WARNING,
		       "after an exec, process %d may have other libraries than those probed; "
		       "its library calls, such as %s, may end <unseen> for some seconds%s",
		       top->call.pid, top->traced->function.name,
		       calls->options.uses_uprobes ? " (--ring=ftrace avoids that)" : "");
	calls->has_warned_of_rebinding = true;
	for (uint64_t position = top->frame_id.position;
	     stack_top(stack) && stack_top(stack)->frame_id.position == position;)
		open_frames_pop(calls, stack, END_UNSEEN, NULL);
}

static bool may_have_returned(const struct stack *stack)
{
	const struct frame *top = stack_top(stack);
	const struct traced *traced = top->traced;

	if (traced->has_uretprobe && stack->frames.count > MAX_URETPROBES)
		return true;
	return top->is_doubtful || !traced->has_returns;
}

/* Without its hook, a catch shows only at the thread's next hit, which may be far later. */
static bool may_miss_catches(const struct calls *calls)
{
	return calls->unhooked_ns && calls->unhooked_ns <= calls->options.start_ns + calls->now_ns;
}

void open_frames_abandon(struct calls *calls, struct stack *stack, uint64_t position,
			 enum call_end end)
{
	for (struct frame *top; (top = stack_top(stack)) && top->frame_id.position <= position;) {
		if (top->state == FRAME_AWAITS_ENTRY)
			open_frames_pop_tail(calls, stack);
		else if (is_unconfirmed(calls, top) && end != END_UNSEEN)
			open_frames_pop_unconfirmed(calls, stack);
		else if (may_have_returned(stack) || may_miss_catches(calls))
			open_frames_pop(calls, stack, END_UNSEEN, NULL);
		else
			open_frames_pop(calls, stack, end, NULL);
	}
}

void open_frames_await_entry(struct calls *calls, struct stack *stack)
{
	struct frame *top = stack_top(stack);

	top->state = FRAME_AWAITS_ENTRY;
	top->jump_ns = calls->now_ns;
	if (!stack->is_waiting)
		vector_push(&calls->waiting, stack);
	stack->is_waiting = true;
}

void open_frames_expire(struct calls *calls)
{
	size_t kept = 0;

	vector_each(each, &calls->waiting) {
		struct stack *stack = *each;
		const struct frame *top = stack_top(stack);
		bool awaits_entry = top && top->state == FRAME_AWAITS_ENTRY;

		stack->is_waiting = awaits_entry && calls->now_ns - top->jump_ns < TAIL_DELAY_NS;
		if (stack->is_waiting)
			calls->waiting.items[kept++] = stack;
		else if (awaits_entry)
			open_frames_pop_tail(calls, stack);
	}
	calls->waiting.count = kept;
}

void open_frames_end_stack(struct calls *calls, struct stack *stack, enum call_end end)
{
	open_frames_abandon(calls, stack, UINT64_MAX, end);
	for (size_t i = 0; stack->is_waiting && i < calls->waiting.count; i++) {
		if (calls->waiting.items[i] == stack) {
			vector_remove(&calls->waiting, i);
			stack->is_waiting = false;
		}
	}
	panics_end(stack, UINT64_MAX);
	vector_free(&stack->frames);
}

void open_frames_free_spares(struct calls *calls)
{
	vector_each(frame, &calls->spare) {
		arena_free(&(*frame)->values);
		arena_free(&(*frame)->exception_arena);
		vector_free(&(*frame)->plain_args);
		free(*frame);
	}
	vector_free(&calls->spare);
}

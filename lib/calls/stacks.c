// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/stacks.h"

#include "calls/open_frames.h"

enum {
	MAX_FIBERS = 1 << 16
};

/* Positions on a signal stack count from 1, so that they are deeper than any others. */
#define SIGNAL_STACK_LIMIT ((uint64_t)1 << 30)
#define GOROUTINE_TOP ((uint64_t)1 << 40)

static struct stack *stack_new(enum stack_kind kind, uint64_t key, uint64_t task)
{
	struct stack *stack = NEW(struct stack);

	*stack = (struct stack){ .kind = kind, .key = key, .task = task };
	return stack;
}

static void stack_free(struct calls *calls, struct process *process, struct stack *stack,
		       enum call_end end)
{
	open_frames_end_stack(calls, stack, end);
	if (stack->kind != STACK_GOROUTINE) {
		map_each(item, &process->threads) {
			struct thread *thread = item->value;

			if (thread->current == stack)
				thread->current = &thread->own_stack;
		}
	}
	free(stack);
}

/* Go copies a stack to grow it, so a position counts from the stack's top. */
static struct stack *find_goroutine(struct calls *calls, struct process *process,
				    const struct record *record, struct frame_id *frame_id)
{
	const struct goroutine_fetches *fetches = &record->hit.site->goroutine;
	uint64_t address = record_word(record, fetches->address_fetch);
	uint64_t high = record_word(record, fetches->high_fetch);
	uint64_t task = record_word(record, fetches->id_fetch) ?: address;

	if (frame_id->position < record_word(record, fetches->low_fetch) ||
	    frame_id->position > high)
		return NULL;
	frame_id->position += GOROUTINE_TOP - high;

	struct stack *stack = map_get(&process->goroutines, address);

	if (!stack) {
		stack = stack_new(STACK_GOROUTINE, address, task);
		map_put(&process->goroutines, address, stack);
	}
	if (stack->task != task)
		open_frames_abandon(calls, stack, UINT64_MAX, END_UNWOUND);
	stack->task = task;
	return stack;
}

static uint64_t distance_to(const struct stack *stack, uint64_t position)
{
	if (!stack->frames.count)
		return UINT64_MAX;

	uint64_t outer = stack->frames.items[0]->frame_id.position,
		 inner = stack_top(stack)->frame_id.position;

	if (position > outer)
		return outer < SIGNAL_STACK_LIMIT ? 0 : position - outer;
	return position < inner ? inner - position : 0;
}

/* Whether the hit is in the top frame, or in a call straight from it. */
static bool is_at_top(const struct stack *stack, struct frame_id frame_id)
{
	const struct frame *top = stack_top(stack);

	return top && frame_id.position <= top->frame_id.position &&
	       top->frame_id.position - frame_id.position < STACK_FAR &&
	       (frame_id.position == top->frame_id.position ||
		(range_has(top->traced->vaddrs, frame_id.caller - top->bias) &&
		 top->frame_id.position - frame_id.position < STACK_NEAR));
}

static struct stack *find_fiber(const struct process *process, uint64_t position)
{
	size_t at = vector_bisect(&process->fibers, (*it)->memory.end <= position);

	if (at < process->fibers.count && range_has(process->fibers.items[at]->memory, position))
		return process->fibers.items[at];
	return NULL;
}

static struct stack *find_by_distance(struct calls *calls, struct thread *thread, uint64_t position)
{
	struct process *process = thread->process;
	size_t above = vector_bisect(&process->inferred, (*it)->key < position);
	uint64_t reach = stacks_reach(process), best_distance = UINT64_MAX;
	struct stack *best = NULL, *candidates[] = {
		&thread->own_stack,
		thread->current->kind == STACK_INFERRED ? thread->current : NULL,
		above < process->inferred.count ? process->inferred.items[above] : NULL,
		above ? process->inferred.items[above - 1] : NULL,
	};

	for (size_t i = 0; i < COUNT_OF(candidates); i++) {
		uint64_t distance =
			candidates[i] ? distance_to(candidates[i], position) : UINT64_MAX;

		/*
		 * A catch is hooked, so a hit far above all open frames is more likely on another
		 * stack.
		 */
		bool is_below = distance != UINT64_MAX &&
				position < candidates[i]->frames.items[0]->frame_id.position;

		if (distance <= (i < 2 && is_below ? reach : STACK_NEAR) &&
		    distance < best_distance) {
			best = candidates[i];
			best_distance = distance;
		}
	}
	if (best || !thread->own_stack.frames.count)
		return best ?: &thread->own_stack;
	process->has_small_stacks = true;
	best = stack_new(STACK_INFERRED, position, ++calls->last_task);
	vector_insert(&process->inferred, above, best);
	return best;
}

struct stack *stacks_find(struct calls *calls, struct thread *thread, const struct record *record,
			  struct frame_id *frame_id)
{
	struct stack *stack = record->hit.site->is_go
				      ? find_goroutine(calls, thread->process, record, frame_id)
				      : NULL;

	if (stack)
		return stack;
	if (range_has(thread->signal_stack, frame_id->position))
		frame_id->position -= thread->signal_stack.start - 1;
	else if (!is_at_top(thread->current, *frame_id))
		thread->current = find_fiber(thread->process, frame_id->position)
					  ?: find_by_distance(calls, thread, frame_id->position);
	return thread->current;
}

void stacks_tidy(struct calls *calls, struct thread *thread, struct stack *stack)
{
	struct process *process = thread->process;

	if (stack->frames.count || stack->kind == STACK_THREAD || stack->kind == STACK_FIBER)
		return;
	if (stack->kind == STACK_GOROUTINE) {
		map_take(&process->goroutines, stack->key);
	} else {
		size_t at = vector_bisect(&process->inferred, (*it)->key < stack->key);

		while (process->inferred.items[at] != stack)
			at++;
		vector_remove(&process->inferred, at);
	}
	stack_free(calls, process, stack, END_UNSEEN);
}

static void add_fiber(struct calls *calls, struct process *process, struct range memory)
{
	size_t at = vector_bisect(&process->fibers, (*it)->memory.end <= memory.start);

	while (at < process->fibers.count && process->fibers.items[at]->memory.start < memory.end) {
		stack_free(calls, process, process->fibers.items[at], END_UNWOUND);
		vector_remove(&process->fibers, at);
	}
	if (process->fibers.count == MAX_FIBERS) {
		process->has_small_stacks = true;
		return;
	}
	vector_insert(&process->fibers, at, stack_new(STACK_FIBER, 0, ++calls->last_task));
	process->fibers.items[at]->memory = memory;
}

void stacks_note_hook(struct calls *calls, struct thread *thread, enum runtime_hook hook,
		      struct range memory)
{
	struct process *process = thread->process;
	bool has_size = memory.end > memory.start;

	if (hook == HOOK_FIBER && has_size)
		add_fiber(calls, process, memory);
	if (hook == HOOK_SIGNAL_STACK && has_size && memory.end - memory.start < SIGNAL_STACK_LIMIT)
		thread->signal_stack = memory.start ? memory : (struct range){ 0 };
	process->has_small_stacks |= hook == HOOK_SWITCH && !process->fibers.count;
	process->cancels_threads |= hook == HOOK_CANCEL;
	thread->is_exiting |= hook == HOOK_THREAD_EXIT;
}

void stacks_note_unwound(struct process *process, const struct frame *frame)
{
	process->unwound[process->unwound_count++ % COUNT_OF(process->unwound)] = frame->frame_id;
}

/* A frame that was given up for unwound has returned: it was on a stack of its own. */
void stacks_note_unmatched_return(struct process *process, struct frame_id frame_id)
{
	for (size_t i = 0; i < COUNT_OF(process->unwound); i++)
		process->has_small_stacks |= process->unwound[i].position == frame_id.position &&
					     process->unwound[i].caller == frame_id.caller;
}

void stacks_each(struct calls *calls, struct process *process,
		 void (*visit)(struct calls *, struct stack *))
{
	vector_each(stack, &process->fibers)
		visit(calls, *stack);
	vector_each(stack, &process->inferred)
		visit(calls, *stack);
	map_each(item, &process->goroutines)
		visit(calls, item->value);
}

void stacks_end_all(struct calls *calls, struct process *process, enum call_end end)
{
	vector_each(stack, &process->fibers)
		stack_free(calls, process, *stack, end);
	vector_each(stack, &process->inferred)
		stack_free(calls, process, *stack, end);
	map_each(item, &process->goroutines)
		stack_free(calls, process, item->value, end);
	vector_free(&process->fibers);
	vector_free(&process->inferred);
	map_free(&process->goroutines);
}

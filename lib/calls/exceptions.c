// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/exceptions.h"

#include "base/text.h"
#include "calls/arguments.h"

void exceptions_throw(struct calls *calls, struct stack *stack, const struct record *record,
		      const struct action *action)
{
	struct frame *top = stack_top(stack);

	if (!top)
		return;
	arena_reset(&top->exception_arena);
	top->exception =
		arguments_read_exception(calls, top, record, action, &top->exception_arena);
}

static bool are_same_type(const struct value *a, const struct value *b)
{
	return a->kind == VALUE_NAME && b->kind == VALUE_NAME &&
	       text_equal(a->text.bytes, b->text.bytes);
}

void exceptions_begin_catch(struct calls *calls, struct stack *stack, uint64_t position,
			    const struct record *record, const struct action *action)
{
	if (!stack_top(stack) || stack_top(stack)->frame_id.position > position)
		return;
	arena_reset(&calls->caught_arena);

	const struct value *caught = arguments_read_exception(calls, stack_top(stack), record,
							      action, &calls->caught_arena);

	calls->caught = caught;
	/* If another was thrown, a library has caught that, and it is not known where. */
	for (size_t i = stack->frames.count; caught && i--;) {
		struct frame *frame = stack->frames.items[i];

		if (frame->frame_id.position > position)
			break;
		if (frame->exception && !are_same_type(frame->exception, caught))
			frame->exception = calls->caught = NULL;
	}
}

/* The hooked function may itself be traced, and lie on top of the one that has caught. */
void exceptions_end_catch(struct calls *calls, struct stack *stack, uint64_t position)
{
	calls->caught = NULL;
	for (size_t i = stack->frames.count; i--;) {
		stack->frames.items[i]->exception = NULL;
		if (stack->frames.items[i]->frame_id.position > position)
			break;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "calls/panics.h"

#include "calls/arguments.h"

struct panic {
	uint64_t position;
	const struct value *value; /* NULL if it could not be read */
	struct arena arena;
	struct panic *earlier;
};

void panics_start(struct calls *calls, struct stack *stack, uint64_t position,
		  const struct record *record, const struct action *action)
{
	/* runtime.gopanic is entered again if it has to grow the stack. */
	panics_end(stack, position);
	if (!stack_top(stack))
		return;

	struct panic *panic = NEW(struct panic);

	*panic = (struct panic){ .position = position, .earlier = stack->panic };
	panic->value =
		arguments_read_exception(calls, stack_top(stack), record, action, &panic->arena);
	stack->panic = panic;
}

const struct value *panics_latest(const struct stack *stack, uint64_t position)
{
	return stack->panic && stack->panic->position <= position ? stack->panic->value : NULL;
}

void panics_end(struct stack *stack, uint64_t position)
{
	while (stack->panic && stack->panic->position <= position) {
		struct panic *over = stack->panic;

		stack->panic = over->earlier;
		arena_free(&over->arena);
		free(over);
	}
}

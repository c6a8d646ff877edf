// SPDX-License-Identifier: GPL-2.0-or-later
/* Ends the open calls of functions whose probes have been given up. For this folder only. */
#pragma once

#include "calls/state.h"

/* The reading has reached `time_ns`: acts on what calls_expect_given_up() said of that time. */
void given_up_reach(struct calls *calls, uint64_t time_ns);

void given_up_pop_top(struct calls *calls, struct stack *stack);

/* Such a call can end only once those inside it have. Call it before and after each hit. */
static inline void given_up_pop(struct calls *calls, struct stack *stack)
{
	while (stack_top(stack) && stack_top(stack)->is_given_up)
		given_up_pop_top(calls, stack);
}

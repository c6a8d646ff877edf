// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the rules in the ring's table up the stack. For this folder only. */
#pragma once

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

enum {
	MAX_RETURNS = STACK_PART_SIZE / sizeof(uint64_t)
};

struct stack_walk {
	uint32_t kind; /* PART_RETURNS or PART_CUT_RETURNS; PART_VOID if a rule was lacking */
	uint32_t count;
};

/* Keeps the first `room` return addresses, and counts them all. */
struct stack_walk stack_walker_run(const struct space_state *space,
				   const struct site_descriptor *site, const uint64_t *registers,
				   uint64_t *out, size_t room);

/* The top of the goroutine's stack, if the site is in Go code and is running on that; or 0. */
static inline uint64_t goroutine_top(const struct site_descriptor *site, const uint64_t *registers)
{
	if (site->goroutine_register == NO_BASE)
		return 0;

	const struct address_range *stack = (const void *)registers[site->goroutine_register];
	uint64_t bottom = registers[site->stack_register];

	return stack && bottom >= stack->start && bottom < stack->end ? stack->end : 0;
}

/* The recorder's own frame shows that the page of the stack's top is there. */
static inline uint64_t end_of_top_page(uint64_t stack_pointer)
{
	return ((stack_pointer - 1) | (STACK_PAGE_SIZE - 1)) + 1;
}

#pragma GCC visibility pop

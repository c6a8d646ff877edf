// SPDX-License-Identifier: GPL-2.0-or-later
/* One frame's registers, and DWARF expressions over them. For this folder only. */
#pragma once

#include "unwind/rule.h"

struct unwind_state {
	uint64_t registers[UNWIND_REGISTERS];
	uint64_t known; /* REGISTER_BITs */
	uint64_t cfa;
	const uint8_t *stack;
	uint64_t stack_address;
	size_t stack_size;
};

/* False if the word is not in the copy of the stack. */
static inline bool unwind_state_load(const struct unwind_state *state, uint64_t address,
				     uint64_t *out)
{
	uint64_t at = address - state->stack_address;

	if (at >= state->stack_size || state->stack_size - at < sizeof(*out))
		return false;
	memcpy(out, state->stack + at, sizeof(*out));
	return true;
}

static inline bool unwind_state_register(const struct unwind_state *state, uint64_t reg,
					 uint64_t *out)
{
	if (reg >= UNWIND_REGISTERS || !(state->known & REGISTER_BIT(reg)))
		return false;
	*out = state->registers[reg];
	return true;
}

/* Knows the operations that unwind tables use: for PLT entries, signals and realigned stacks. */
bool unwind_state_evaluate(const struct unwind_state *state, const Dwarf_Op *ops, size_t count,
			   uint64_t *out);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/state.h"

#include <dwarf.h>

enum {
	DEEPEST = 16
};

struct machine {
	const struct unwind_state *state;
	uint64_t values[DEEPEST];
	size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == DEEPEST)
		return false;
	machine->values[machine->depth++] = value;
	return true;
}

static bool pop(struct machine *machine, uint64_t *value)
{
	if (!machine->depth)
		return false;
	*value = machine->values[--machine->depth];
	return true;
}

static bool push_register(struct machine *machine, uint64_t reg, uint64_t offset)
{
	uint64_t value;

	return unwind_state_register(machine->state, reg, &value) && push(machine, value + offset);
}

static bool combine(struct machine *machine, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return push(machine, a + b);
	case DW_OP_minus:
		return push(machine, a - b);
	case DW_OP_mul:
		return push(machine, a * b);
	case DW_OP_and:
		return push(machine, a & b);
	case DW_OP_or:
		return push(machine, a | b);
	case DW_OP_xor:
		return push(machine, a ^ b);
	case DW_OP_shl:
		return push(machine, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(machine, b < 64 ? a >> b : 0);
	case DW_OP_eq:
	case DW_OP_ne:
		return push(machine, (a == b) == (atom == DW_OP_eq));
	case DW_OP_lt:
	case DW_OP_ge:
		return push(machine, ((int64_t)a < (int64_t)b) == (atom == DW_OP_lt));
	case DW_OP_gt:
	case DW_OP_le:
		return push(machine, ((int64_t)a > (int64_t)b) == (atom == DW_OP_gt));
	case DW_OP_swap:
		return push(machine, b) && push(machine, a);
	case DW_OP_over:
		return push(machine, a) && push(machine, b) && push(machine, a);
	default:
		return false;
	}
}

static bool apply(struct machine *machine, const Dwarf_Op *op)
{
	uint64_t a, b;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(machine, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(machine, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(machine, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(machine, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(machine, machine->state->cfa);
	case DW_OP_plus_uconst:
		return pop(machine, &a) && push(machine, a + op->number);
	case DW_OP_deref:
		return pop(machine, &a) && unwind_state_load(machine->state, a, &b) &&
		       push(machine, b);
	case DW_OP_dup:
		return pop(machine, &a) && push(machine, a) && push(machine, a);
	case DW_OP_drop:
		return pop(machine, &a);
	case DW_OP_nop:
		return true;
	default:
		return pop(machine, &b) && pop(machine, &a) && combine(machine, op->atom, a, b);
	}
}

bool unwind_state_evaluate(const struct unwind_state *state, const Dwarf_Op *ops, size_t count,
			   uint64_t *out)
{
	struct machine machine = { .state = state };

	for (size_t i = 0; i < count; i++) {
		if (!apply(&machine, &ops[i]))
			return false;
	}
	return pop(&machine, out);
}

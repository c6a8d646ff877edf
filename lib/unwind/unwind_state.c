// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/unwind_state.h"

#include <dwarf.h>

enum {
	DEEPEST = 16
};

struct evaluator {
	const struct unwind_state *state;
	uint64_t values[DEEPEST];
	size_t depth;
};

static bool push(struct evaluator *evaluator, uint64_t value)
{
	if (evaluator->depth == DEEPEST)
		return false;
	evaluator->values[evaluator->depth++] = value;
	return true;
}

static bool pop(struct evaluator *evaluator, uint64_t *value)
{
	if (!evaluator->depth)
		return false;
	*value = evaluator->values[--evaluator->depth];
	return true;
}

static bool push_register(struct evaluator *evaluator, uint64_t reg, uint64_t offset)
{
	uint64_t value;

	return unwind_state_register(evaluator->state, reg, &value) &&
	       push(evaluator, value + offset);
}

static bool combine(struct evaluator *evaluator, uint8_t atom, uint64_t a, uint64_t b)
{
	switch (atom) {
	case DW_OP_plus:
		return push(evaluator, a + b);
	case DW_OP_minus:
		return push(evaluator, a - b);
	case DW_OP_mul:
		return push(evaluator, a * b);
	case DW_OP_and:
		return push(evaluator, a & b);
	case DW_OP_or:
		return push(evaluator, a | b);
	case DW_OP_xor:
		return push(evaluator, a ^ b);
	case DW_OP_shl:
		return push(evaluator, b < 64 ? a << b : 0);
	case DW_OP_shr:
		return push(evaluator, b < 64 ? a >> b : 0);
	case DW_OP_eq:
	case DW_OP_ne:
		return push(evaluator, (a == b) == (atom == DW_OP_eq));
	case DW_OP_lt:
	case DW_OP_ge:
		return push(evaluator, ((int64_t)a < (int64_t)b) == (atom == DW_OP_lt));
	case DW_OP_gt:
	case DW_OP_le:
		return push(evaluator, ((int64_t)a > (int64_t)b) == (atom == DW_OP_gt));
	case DW_OP_swap:
		return push(evaluator, b) && push(evaluator, a);
	case DW_OP_over:
		return push(evaluator, a) && push(evaluator, b) && push(evaluator, a);
	default:
		return false;
	}
}

static bool apply(struct evaluator *evaluator, const Dwarf_Op *op)
{
	uint64_t a, b;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(evaluator, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(evaluator, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(evaluator, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(evaluator, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(evaluator, evaluator->state->cfa);
	case DW_OP_plus_uconst:
		return pop(evaluator, &a) && push(evaluator, a + op->number);
	case DW_OP_deref:
		return pop(evaluator, &a) && unwind_state_load(evaluator->state, a, &b) &&
		       push(evaluator, b);
	case DW_OP_dup:
		return pop(evaluator, &a) && push(evaluator, a) && push(evaluator, a);
	case DW_OP_drop:
		return pop(evaluator, &a);
	case DW_OP_nop:
		return true;
	default:
		return pop(evaluator, &b) && pop(evaluator, &a) &&
		       combine(evaluator, op->atom, a, b);
	}
}

bool unwind_state_evaluate(const struct unwind_state *state, const Dwarf_Op *ops, size_t count,
			   uint64_t *out)
{
	struct evaluator evaluator = { .state = state };

	for (size_t i = 0; i < count; i++) {
		if (!apply(&evaluator, &ops[i]))
			return false;
	}
	return pop(&evaluator, out);
}

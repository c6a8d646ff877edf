// SPDX-License-Identifier: GPL-2.0-or-later
#include <signal.h>

#include "arch/aarch64/encoding.h"
#include "arch/stack.h"

const struct stack_facts stack_facts = {
	.register_count = PC + 1,
	.preserved = REGISTER_BIT(FP + 1) - REGISTER_BIT(X19),
};

struct frame_shape arch_shape_at_entry(void)
{
	return (struct frame_shape){ .cfa_register = SP };
}

/*
 * The frame pointer leads to the caller's and the return address, wherever in the frame they are.
 */
static struct frame_shape shape_with_record(int below_cfa)
{
	return (struct frame_shape){
		.cfa_register = FP,
		.cfa_offset = below_cfa,
		.return_offset = 8 - below_cfa,
		.frame_pointer_offset = -below_cfa,
	};
}

struct frame_shape arch_shape_with_frame_pointer(void)
{
	struct frame_shape shape = shape_with_record(16);

	shape.is_cfa_too_low = true;
	return shape;
}

/* Go keeps the return address at the bottom of the frame. */
struct frame_shape arch_shape_in_go(int64_t size)
{
	return (struct frame_shape){ .cfa_register = SP,
				     .cfa_offset = size,
				     .return_offset = (int)-size };
}

size_t arch_prologue_length(const uint8_t *code, size_t size, struct frame_shape *shape)
{
	int64_t depth = 0, record_depth = 0;

	for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE) {
		struct operation step = operation_of(word_at(code + at), 0);
		struct instruction instruction;
		struct effects effects;

		arch_decode(code + at, INSTRUCTION_SIZE, 0, &instruction);
		arch_effects(code + at, &instruction, &effects);
		if (step.kind == OPERATION_MOVE && step.data[0] == FP && step.base == SP &&
		    record_depth > 0 && depth - step.offset == record_depth) {
			*shape = shape_with_record((int)record_depth);
			return at + INSTRUCTION_SIZE;
		}
		if (instruction.flow != FLOW_NEXT ||
		    (effects.written & (REGISTER_BIT(SP) | REGISTER_BIT(FP))))
			break;
		if (effects.link_use == LINK_SAVED && step.data[0] == FP)
			record_depth = depth - step.offset;
		depth -= effects.stack_change;
	}
	return 0;
}

int arch_signal_registers(const uint8_t *code, size_t size)
{
	static const uint32_t sigreturn[] = { 0xd2801168, 0xd4000001 }; /* mov x8, #139; svc #0 */

	if (size < sizeof(sigreturn) || memcmp(code, sigreturn, sizeof(sigreturn)) != 0)
		return 0;
	return sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs);
}

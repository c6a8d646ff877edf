// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/frame_scan.h"

enum {
	MAX_RUN_LENGTH = 64,
	WORD = 8
};

/* Offsets are from the stack pointer where the run began. */
struct straight_run {
	uint64_t end_vaddr;
	bool ends_in_return;
	int64_t stack;
	enum link_use link_use; /* whether the return address was saved, restored or neither */
	int64_t link_slot;
	bool sets_frame_pointer;
	bool grows_stack;
};

/* Follows instructions up to `limit`, a jump, or one that loses the stack or the return address. */
static struct straight_run follow(const struct binary *binary, uint64_t vaddr, uint64_t limit)
{
	struct straight_run run = { .end_vaddr = vaddr };
	size_t size = arch.instruction_size;
	uint8_t code[MAX_INSTRUCTION_SIZE];
	struct instruction step;
	struct effects effects;

	for (int i = 0; arch.link_register != NO_REGISTER && i < MAX_RUN_LENGTH; i++) {
		if (run.end_vaddr == limit || !binary_read(binary, run.end_vaddr, code, size) ||
		    !arch_decode(code, size, run.end_vaddr, &step))
			break;
		arch_effects(code, &step, &effects);
		run.ends_in_return =
			step.flow == FLOW_RETURN && effects.target.reg == arch.link_register;

		bool is_stacked =
			effects.link_use == LINK_SAVED || effects.link_use == LINK_RESTORED;
		bool keeps_link = is_stacked || effects.link_use == LINK_SIGNED ||
				  !(effects.written & REGISTER_BIT(arch.link_register));

		if (step.flow != FLOW_NEXT || !keeps_link || (is_stacked && run.link_use) ||
		    (effects.written & REGISTER_BIT(arch.stack_register)))
			break;
		if (is_stacked) {
			run.link_use = effects.link_use;
			run.link_slot = run.stack + effects.link_offset;
		}
		run.sets_frame_pointer |= effects.written & REGISTER_BIT(arch.frame_register);
		run.grows_stack |= effects.stack_change < 0;
		run.stack += effects.stack_change;
		run.end_vaddr += size;
	}
	return run;
}

/* A frame pointer is kept just below the return address. */
static bool shape_of(const struct straight_run *run, int64_t cfa_offset, int64_t link_from_cfa,
		     struct frame_shape *out)
{
	*out = (struct frame_shape){ .cfa_register = arch.stack_register,
				     .cfa_offset = cfa_offset };
	if (run->link_use)
		out->return_offset = (int)link_from_cfa;
	if (run->sets_frame_pointer)
		out->frame_pointer_offset = (int)link_from_cfa - WORD;
	return cfa_offset >= 0 && (run->link_use ? link_from_cfa < 0 : !run->sets_frame_pointer);
}

bool frame_in_prologue(const struct binary *binary, uint64_t entry_vaddr, uint64_t vaddr,
		       struct frame_shape *out)
{
	struct straight_run run = follow(binary, entry_vaddr, vaddr);

	return arch.link_register != NO_REGISTER && run.end_vaddr == vaddr &&
	       run.link_use != LINK_RESTORED && shape_of(&run, -run.stack, run.link_slot, out);
}

bool frame_in_epilogue(const struct binary *binary, uint64_t vaddr, struct frame_shape *out)
{
	struct straight_run run = follow(binary, vaddr, 0);

	return run.ends_in_return && run.link_use != LINK_SAVED &&
	       shape_of(&run, run.stack, run.link_slot - run.stack, out);
}

bool frame_is_built_from(const struct binary *binary, uint64_t vaddr)
{
	return follow(binary, vaddr, 0).grows_stack;
}

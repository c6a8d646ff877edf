// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/signal_frame.h"

#include <signal.h>

#include "base/unaligned.h"

enum {
	KERNEL_CONTEXT_SIZE = 304,
	XSAVE_ALIGNMENT = 64,
	USER_CODE_SEGMENT = 0x33,
};

#define FIELD(name) read_u64(bytes + offsetof(ucontext_t, name))

/* A frame points to the floating-point state just above it, which a copy would not. */
bool arch_read_signal_frame(const uint8_t *bytes, uint64_t address, struct signal_frame *out)
{
	uint64_t floats = FIELD(uc_mcontext.fpregs);
	uint64_t end = address + KERNEL_CONTEXT_SIZE + sizeof(siginfo_t);

	if (floats - end >= XSAVE_ALIGNMENT || floats % XSAVE_ALIGNMENT ||
	    (uint16_t)FIELD(uc_mcontext.gregs[REG_CSGSFS]) != USER_CODE_SEGMENT)
		return false;
	*out = (struct signal_frame){
		.pc = FIELD(uc_mcontext.gregs[REG_RIP]),
		.pc_address = address + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP]),
		.stack_pointer = FIELD(uc_mcontext.gregs[REG_RSP]),
		.alternate_start = FIELD(uc_stack.ss_sp),
		.alternate_end = FIELD(uc_stack.ss_sp) + FIELD(uc_stack.ss_size),
	};
	return true;
}

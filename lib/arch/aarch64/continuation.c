// SPDX-License-Identifier: GPL-2.0-or-later
/* A system call keeps every register here, so a routine would have none to jump back with. */
#include "arch/continuation.h"

const bool arch_has_continuation = false;
const uint8_t arch_continuation[CONTINUATION_SIZE];

bool arch_read_ended_call(const struct user_regs_struct *registers, struct ended_call *out)
{
	(void)registers;
	(void)out;
	return false;
}

void arch_enter_continuation(struct user_regs_struct *registers, uint64_t routine_address,
			     uint64_t frame_address, const uint64_t args[6])
{
	(void)registers;
	(void)routine_address;
	(void)frame_address;
	(void)args;
}

void arch_leave_continuation(struct user_regs_struct *registers,
			     const struct continuation_frame *frame, long result)
{
	(void)registers;
	(void)frame;
	(void)result;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/continuation.h"

#include "arch/injection.h"

/* The instruction leaves its return address in rcx. The start of a handler does not. */
bool arch_read_ended_call(const struct user_regs_struct *registers, struct ended_call *out)
{
	*out = (struct ended_call){ (long)registers->orig_rax,
				    { registers->rdi, registers->rsi, registers->rdx,
				      registers->r10, registers->r8, registers->r9 },
				    arch_call_result(registers) };
	return arch_is_in_call(registers) && registers->rcx == registers->rip;
}

void arch_enter_continuation(struct user_regs_struct *registers, uint64_t routine_address,
			     uint64_t frame_address, const uint64_t args[6])
{
	arch_load_call(registers, (long)registers->orig_rax, args);
	registers->rsp = frame_address;
	registers->rip = routine_address;
}

void arch_leave_continuation(struct user_regs_struct *registers,
			     const struct continuation_frame *frame, long result)
{
	registers->orig_rax = frame->number;
	registers->rax = result;
	registers->rsi = frame->args[0];
	registers->rdx = frame->args[1];
	registers->r10 = frame->args[2];
	registers->r8 = frame->args[3];
	registers->rsp = frame->stack_pointer;
	registers->rip = registers->rcx = frame->pc;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/continuation.h"

#include "arch/injection.h"

const bool arch_has_continuation = true;

/* A system call leaves the flags in r11, and its return address in rcx. */
const uint8_t arch_continuation[CONTINUATION_SIZE] = {
	0x0f, 0x05,		/* syscall */
	0x59,			/* pop %rcx */
	0xe3, 0x0a,		/* jrcxz 2f */
	0x48, 0x85, 0xc0,	/* test %rax, %rax */
	0x79, 0x02,		/* jns 1f */
	0x31, 0xc0,		/* xor %eax, %eax */
	0x48, 0x01, 0xc8,	/* 1: add %rcx, %rax */
	0x5e, 0x5a,		/* 2: pop %rsi; pop %rdx */
	0x41, 0x5a, 0x41, 0x58, /* pop %r10; pop %r8 */
	0x59,			/* pop %rcx */
	0x41, 0x53, 0x9d,	/* push %r11; popf */
	0x5c,			/* pop %rsp */
	0x3e, 0xff, 0xe1,	/* notrack jmp *%rcx */
};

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

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No jump reaches everywhere without a spare register, so the routine ends in rt_sigreturn, with a
 * signal frame that is part of it.
 */
#include "arch/injection.h"

#include <elf.h>
#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "arch/aarch64/encoding.h"

enum {
	FPSIMD_RECORD = 0x46508001
};

/* The kernel's frame from uc_stack on. It reads nothing before that. */
struct return_frame {
	uint64_t before_stack[2];
	stack_t stack;
	uint64_t signal_mask;
	uint32_t code[32]; /* the room for a longer mask */
	uint64_t fault_address;
	struct user_regs_struct general;
	uint64_t padding;
	uint32_t record_type, record_size;
	uint32_t fpsr, fpcr;
	__uint128_t vectors[32];
	uint64_t last_record[2];
};

_Static_assert(offsetof(struct return_frame, fault_address) == offsetof(ucontext_t, uc_mcontext),
	       "the frame is a ucontext");

enum {
	/* Indexes in the code. */
	OPEN_AT = 0,
	CALL_AT = 3,
	FINISH_AT = 4,
};

const size_t arch_routine_size = sizeof(struct return_frame);

#define SET_X8(number) (0xd2800008 | (number) << 5)

void arch_write_routine(pid_t tid, const struct user_regs_struct *saved, uint64_t signal_mask,
			struct buffer *out)
{
	struct user_fpsimd_struct floats = { 0 };

	ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &(struct iovec){ &floats, sizeof(floats) });

	/* The kernel has applied any restart by now. x19 has the descriptor, x20 the frame. */
	struct return_frame frame = {
		.stack.ss_flags = SS_ONSTACK | SS_DISABLE, /* invalid, so it is left alone */
		.signal_mask = signal_mask,
		.code = {
			0xd4000001, /* open: svc 0 */
			0xaa0003f3, /* mov x19, x0 */
			0x14000002, /* b finish */
			0xd4000001, /* call: svc 0 */
			0xaa1303e0, /* finish: mov x0, x19 */
			SET_X8(SYS_close),
			0xd4000001,
			/* No handler may run with the stack pointer in the frame. */
			0xd2800040, /* mov x0, SIG_SETMASK */
			0x10000121, /* adr x1, all */
			0xd2800002, /* mov x2, 0 */
			0xd2800103, /* mov x3, 8 */
			SET_X8(SYS_rt_sigprocmask),
			0xd4000001,
			0x9100029f, /* mov sp, x20 */
			SET_X8(SYS_rt_sigreturn),
			0xd4000001,
			0,
			UINT32_MAX, /* all */
			UINT32_MAX,
		},
		.general = *saved,
		.record_type = FPSIMD_RECORD,
		.record_size = offsetof(struct return_frame, last_record) -
			       offsetof(struct return_frame, record_type),
		.fpsr = floats.fpsr,
		.fpcr = floats.fpcr,
	};

	memcpy(frame.vectors, floats.vregs, sizeof(frame.vectors));
	buffer_add(out, &frame, sizeof(frame));
}

void arch_load_call(struct user_regs_struct *registers, long number, const uint64_t args[6])
{
	memcpy(registers->regs, args, 6 * sizeof(*args));
	registers->regs[X8] = number;
}

void arch_enter_routine(struct user_regs_struct *registers, uint64_t routine_address,
			const struct injected_call *call)
{
	static const int indexes[] = {
		[INJECTION_FINISH] = FINISH_AT,
		[INJECTION_CALL] = CALL_AT,
		[INJECTION_OPEN] = OPEN_AT,
	};

	arch_load_call(registers, call->number, call->args);
	registers->regs[X19] = call->fd;
	registers->regs[X19 + 1] = routine_address - sizeof(siginfo_t);
	arch_set_pc(registers, routine_address + offsetof(struct return_frame, code) +
				       indexes[call->entry] * sizeof(uint32_t));
}

uint64_t arch_pc(const struct user_regs_struct *registers)
{
	return registers->pc;
}

/* The new instruction is not the target of the indirect branch that may just have been taken. */
void arch_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
	const uint64_t branch_type = 3 << 10;

	registers->pc = pc;
	registers->pstate &= ~branch_type;
}

uint64_t arch_stack_pointer(const struct user_regs_struct *registers)
{
	return registers->sp;
}

/* It does that before the thread stops. */
bool arch_is_in_call(const struct user_regs_struct *registers)
{
	(void)registers;
	return false;
}

long arch_call_result(const struct user_regs_struct *registers)
{
	return (long)registers->regs[X0];
}

void arch_skip_call(pid_t tid, struct user_regs_struct *registers)
{
	int number = -1;

	(void)registers;
	ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
	       &(struct iovec){ &number, sizeof(number) });
}

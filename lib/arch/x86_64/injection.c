// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/injection.h"

#include <signal.h>
#include <sys/syscall.h>

#include "arch/restart.h"

enum {
	KERNEL_ERESTART_RESTARTBLOCK = 516,
	SYSCALL_SIZE = 2,
	/* Offsets in the routine. */
	MASK_AT = 0,
	OPEN_AT = 8,
	CALL_AT = 15,
	FINISH_AT = 17,
	ROUTINE_SIZE = 176,
};

const size_t arch_routine_size = ROUTINE_SIZE;

#define ADD_BYTES(out, ...) \
	buffer_add(out, (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ }))

/* `reg` is numbered as in an instruction. */
static void add_load(struct buffer *out, int reg, uint64_t value)
{
	ADD_BYTES(out, 0x48 | reg >> 3, 0xb8 | (reg & 7));
	buffer_add(out, &value, sizeof(value));
}

/* As the kernel would on its way out, if no handler were to run. */
static void apply_restart(struct user_regs_struct *registers)
{
	long error = -(long)registers->rax;

	if (!arch_is_in_call(registers))
		return;
	if (error == KERNEL_ERESTART_RESTARTBLOCK)
		registers->rax = SYS_restart_syscall;
	else if (error == KERNEL_ERESTARTSYS || error == KERNEL_ERESTARTNOINTR ||
		 error == KERNEL_ERESTARTNOHAND)
		registers->rax = registers->orig_rax;
	else
		return;
	registers->rip -= SYSCALL_SIZE;
}

/* No instruction here changes the flags. The descriptor is kept in r12. */
void arch_write_routine(pid_t tid, const struct user_regs_struct *saved, uint64_t signal_mask,
			struct buffer *out)
{
	struct user_regs_struct back = *saved;
	size_t start = out->length;

	(void)tid;
	apply_restart(&back);
	buffer_add(out, &signal_mask, sizeof(signal_mask));
	ADD_BYTES(out, 0x0f, 0x05);		  /* open: syscall */
	ADD_BYTES(out, 0x49, 0x89, 0xc4);	  /* mov %rax, %r12 */
	ADD_BYTES(out, 0xeb, SYSCALL_SIZE);	  /* jmp finish */
	ADD_BYTES(out, 0x0f, 0x05);		  /* call: syscall */
	ADD_BYTES(out, 0x4c, 0x89, 0xe7);	  /* finish: mov %r12, %rdi */
	ADD_BYTES(out, 0xb8, SYS_close, 0, 0, 0); /* mov $close, %eax */
	ADD_BYTES(out, 0x0f, 0x05);

	ADD_BYTES(out, 0x48, 0x8d, 0x35); /* lea mask(%rip), %rsi */

	int32_t to_mask = MASK_AT - (int32_t)(out->length - start + sizeof(to_mask));

	buffer_add(out, &to_mask, sizeof(to_mask));
	ADD_BYTES(out, 0xbf, SIG_SETMASK, 0, 0, 0);		  /* edi */
	ADD_BYTES(out, 0xba, 0, 0, 0, 0);			  /* edx */
	ADD_BYTES(out, 0x41, 0xba, sizeof(signal_mask), 0, 0, 0); /* r10d */
	ADD_BYTES(out, 0xb8, SYS_rt_sigprocmask, 0, 0, 0);	  /* eax */
	ADD_BYTES(out, 0x0f, 0x05);

	add_load(out, 0, back.rax);
	add_load(out, 1, back.rcx);
	add_load(out, 2, back.rdx);
	add_load(out, 6, back.rsi);
	add_load(out, 7, back.rdi);
	add_load(out, 8, back.r8);
	add_load(out, 9, back.r9);
	add_load(out, 10, back.r10);
	add_load(out, 11, back.r11);
	add_load(out, 12, back.r12);
	ADD_BYTES(out, 0xff, 0x25, 0, 0, 0, 0); /* jmp *0(%rip) */
	buffer_add(out, &back.rip, sizeof(back.rip));
	buffer_repeat(out, 0, start + ROUTINE_SIZE - out->length);
}

void arch_load_call(struct user_regs_struct *registers, long number, const uint64_t args[6])
{
	registers->orig_rax = -1;
	registers->rax = number;
	registers->rdi = args[0];
	registers->rsi = args[1];
	registers->rdx = args[2];
	registers->r10 = args[3];
	registers->r8 = args[4];
	registers->r9 = args[5];
}

void arch_enter_routine(struct user_regs_struct *registers, uint64_t routine_address,
			const struct injected_call *call)
{
	static const int offsets[] = {
		[INJECTION_FINISH] = FINISH_AT,
		[INJECTION_CALL] = CALL_AT,
		[INJECTION_OPEN] = OPEN_AT,
	};

	arch_load_call(registers, call->number, call->args);
	registers->r12 = call->fd;
	registers->rip = routine_address + offsets[call->entry];
}

uint64_t arch_pc(const struct user_regs_struct *registers)
{
	return registers->rip;
}

void arch_set_pc(struct user_regs_struct *registers, uint64_t pc)
{
	registers->rip = pc;
}

uint64_t arch_stack_pointer(const struct user_regs_struct *registers)
{
	return registers->rsp;
}

bool arch_is_in_call(const struct user_regs_struct *registers)
{
	return (long)registers->orig_rax >= 0;
}

long arch_call_result(const struct user_regs_struct *registers)
{
	return (long)registers->rax;
}

void arch_skip_call(pid_t tid, struct user_regs_struct *registers)
{
	(void)tid;
	registers->orig_rax = -1;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "arch/restart.h"

const bool arch_restarts_at_signal = false;

enum {
	DIRECTION = 7, /* at a system-call stop, the kernel says in x7 which end it is */
	LEAVING = 1,
};

void arch_restart_call(pid_t tid)
{
	struct user_regs_struct registers;
	struct iovec general = { &registers, sizeof(registers) };
	int number;

	/* A close that fails has closed the descriptor all the same. */
	if (ptrace(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL,
		   &(struct iovec){ &number, sizeof(number) }) != 0 ||
	    number < 0 || number == SYS_close ||
	    ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &general) != 0 ||
	    registers.regs[DIRECTION] != LEAVING || (long)registers.regs[0] != -EINTR)
		return;
	registers.regs[0] = -KERNEL_ERESTARTNOHAND;
	ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general);
}

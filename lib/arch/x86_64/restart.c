// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "arch/restart.h"

const bool arch_restarts_at_signal = true;

void arch_restart_call(pid_t tid)
{
	struct user_regs_struct registers;

	/* A close that fails has closed the descriptor all the same. */
	if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0 || (long)registers.orig_rax < 0 ||
	    registers.orig_rax == SYS_close || (long)registers.rax != -EINTR)
		return;
	registers.rax = -KERNEL_ERESTARTNOHAND;
	ptrace(PTRACE_SETREGS, tid, NULL, &registers);
}

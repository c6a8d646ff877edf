// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/stop.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch/injection.h"
#include "arch/system_call.h"

/* Without WEXITED this fails once the thread has ended, even if it leads others that are unreaped.
 */
static int wait_with(pid_t tid, int flags)
{
	siginfo_t info = { 0 };

	while (waitid(P_PID, tid, &info, WSTOPPED | __WALL | flags) != 0) {
		if (errno != EINTR)
			return STOP_NONE;
	}
	return info.si_pid && info.si_code == CLD_TRAPPED ? info.si_status : STOP_NONE;
}

int stop_wait(pid_t tid)
{
	return wait_with(tid, WNOWAIT);
}

int stop_peek(pid_t tid)
{
	return wait_with(tid, WNOWAIT | WNOHANG);
}

void stop_consume(pid_t tid)
{
	wait_with(tid, WNOHANG);
}

int stop_current(pid_t tid)
{
	siginfo_t info;

	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0)
		return STOP_NONE;

	bool is_ptraces = info.si_code > 0xff || info.si_code == STOP_SYSTEM_CALL;

	return is_ptraces && (info.si_code & 0x7f) == info.si_signo ? info.si_code : info.si_signo;
}

bool stop_is_parked(int stop)
{
	return stop >> 8 == PTRACE_EVENT_STOP;
}

/* The interruption is noticed before any signal is. */
int stop_park(pid_t tid, int signal)
{
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 ||
	    ptrace(PTRACE_CONT, tid, NULL, (long)signal) != 0)
		return STOP_NONE;

	int stop = stop_wait(tid);

	/* Any other is its exit, or the exec of a thread that has taken its id. */
	if (!stop_is_parked(stop))
		return STOP_NONE;
	stop_consume(tid);
	return stop;
}

bool stop_is_before_call(pid_t tid)
{
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info);
	return info.op == PTRACE_SYSCALL_INFO_ENTRY;
}

int stop_postpone_call(pid_t tid)
{
	struct __ptrace_syscall_info info = { 0 };
	struct user_regs_struct registers;

	if (ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info) < 0 ||
	    !stop_get_registers(tid, &registers))
		return STOP_NONE;
	arch_set_pc(&registers, arch_pc(&registers) - arch_system_call.size);
	arch_load_call(&registers, (long)info.entry.nr, info.entry.args);
	arch_skip_call(tid, &registers);

	int stop = stop_set_registers(tid, &registers) ? stop_park(tid, 0) : STOP_NONE;

	/* A seccomp filter may have given the skipped call a result. */
	if (!stop || !stop_get_registers(tid, &registers))
		return STOP_NONE;
	arch_load_call(&registers, (long)info.entry.nr, info.entry.args);
	return stop_set_registers(tid, &registers) ? stop : STOP_NONE;
}

bool stop_get_registers(pid_t tid, struct user_regs_struct *out)
{
	struct iovec general = { out, sizeof(*out) };

	return ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &general) == 0 &&
	       general.iov_len == sizeof(*out);
}

bool stop_set_registers(pid_t tid, const struct user_regs_struct *registers)
{
	struct iovec general = { (void *)registers, sizeof(*registers) };

	return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general) == 0;
}

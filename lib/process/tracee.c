// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/tracee.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/restart.h"

static enum arrival_kind kind_of(uint64_t number, const uint64_t *args)
{
	if (number == SYS_mmap && (args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS))
		return ARRIVAL_CODE;
	if (number == SYS_mprotect)
		return args[2] & PROT_EXEC ? ARRIVAL_CODE : ARRIVAL_PROTECT;
	return ARRIVAL_OTHER;
}

static bool is_fork(uint64_t number)
{
#ifdef SYS_fork
	if (number == SYS_fork || number == SYS_vfork)
		return true;
#endif
	return number == SYS_clone || number == SYS_clone3;
}

/* A thread has one tracer at most, and debuggers and LeakSanitizer fail if utrace is it. */
static pid_t wanted_by(uint64_t number, const uint64_t *args, pid_t own)
{
	if ((number == SYS_prctl && args[0] == PR_SET_PTRACER) ||
	    (number == SYS_ptrace && args[0] == PTRACE_TRACEME))
		return own;
	if (number == SYS_ptrace && (args[0] == PTRACE_ATTACH || args[0] == PTRACE_SEIZE))
		return (pid_t)proc_status_number((pid_t)args[1], "Tgid");
	return 0;
}

bool tracee_note_call(struct tracee *tracee, pid_t tid)
{
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info);

	bool is_entry = info.op == PTRACE_SYSCALL_INFO_ENTRY;

	tracee->call.pc = info.instruction_pointer;
	tracee->is_forking = is_entry && is_fork(info.entry.nr);
	tracee->wanted = is_entry ? wanted_by(info.entry.nr, info.entry.args, tracee->call.pid) : 0;
	if (is_entry) {
		tracee->call.kind = kind_of(info.entry.nr, info.entry.args);
		tracee->call.address = info.entry.args[0];
	}
	/* Untraced, an ignored signal would not have woken it. */
	if (info.op == PTRACE_SYSCALL_INFO_EXIT && info.exit.rval == -EINTR &&
	    proc_has_idle_signal(tid))
		arch_restart_call(tid);
	return info.op == PTRACE_SYSCALL_INFO_EXIT;
}

long tracee_signal(int status)
{
	return status >> 16 || WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status);
}

void tracee_let_go(pid_t tid)
{
	int status;

	/* A first thread that has ended reports nothing until the others have. */
	if (!proc_is_alive(tid) || ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0 ||
	    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 ||
	    waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		return;
	arch_restart_call(tid);
	ptrace(PTRACE_DETACH, tid, NULL, tracee_signal(status));
}

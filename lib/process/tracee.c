// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/tracee.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/restart.h"
#include "base/file.h"
#include "base/text.h"
#include "process/stop.h"

static enum follow_event_kind kind_of(uint64_t number, const uint64_t *args)
{
	if (number == SYS_mmap && (args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS))
		return FOLLOW_CODE;
	if (number == SYS_mprotect)
		return args[2] & PROT_EXEC ? FOLLOW_CODE : FOLLOW_PROTECT;
	if (number == SYS_mremap && (args[3] & MREMAP_FIXED))
		return FOLLOW_CODE;
	return FOLLOW_OTHER;
}

/* A loader makes far fewer calls than this between two libraries. */
static void count_call(struct tracee *tracee, uint64_t number)
{
	enum {
		BUSY_CALLS = 1000
	};

	if (number == SYS_mmap && tracee->call.kind == FOLLOW_CODE) {
		tracee->quiet_calls = 0;
	} else if (++tracee->quiet_calls >= BUSY_CALLS && tracee->call.kind == FOLLOW_OTHER) {
		tracee->quiet_calls = 0;
		tracee->call.kind = FOLLOW_BUSY;
	}
}

static bool is_fork(uint64_t number)
{
#ifdef SYS_fork
	if (number == SYS_fork || number == SYS_vfork)
		return true;
#endif
	return number == SYS_clone || number == SYS_clone3;
}

/* These are restarted with the time that is left, but for epoll, which would begin it anew. */
static bool is_plain_wait(uint64_t number, const uint64_t *args)
{
#ifdef SYS_poll
	if (number == SYS_poll || (number == SYS_epoll_wait && (int)args[3] < 0))
		return true;
#endif
	return number == SYS_futex || number == SYS_clock_nanosleep || number == SYS_ppoll ||
	       number == SYS_pselect6 || number == SYS_wait4 ||
	       (number == SYS_epoll_pwait && (int)args[3] < 0);
}

static char *namespace_of(pid_t tid)
{
	AUTO(free) char *path = string_format("/proc/%d/ns/pid", tid);

	return file_read_link(path) ?: string_copy("");
}

/* The process of the thread that `caller` knows by this id. */
static pid_t process_named(const struct map *tracees, pid_t caller, pid_t id)
{
	AUTO(free) char *ours = namespace_of(getpid());
	AUTO(free) char *callers = namespace_of(caller);

	if (!*callers || text_equal(callers, ours))
		return (pid_t)proc_status_number(id, "Tgid");
	map_each(slot, tracees) {
		AUTO(free) char *its = namespace_of((pid_t)slot->key);

		if (text_equal(its, callers) && proc_own_tid((pid_t)slot->key) == id)
			return ((const struct tracee *)slot->value)->call.pid;
	}
	return 0;
}

/* A thread has one tracer at most, and debuggers and LeakSanitizer fail if utrace is it. */
static pid_t wanted_by(const struct map *tracees, pid_t tid, uint64_t number, const uint64_t *args)
{
	if ((number == SYS_prctl && args[0] == PR_SET_PTRACER) ||
	    (number == SYS_ptrace && args[0] == PTRACE_TRACEME))
		return ((const struct tracee *)map_get(tracees, tid))->call.pid;
	if (number == SYS_ptrace && (args[0] == PTRACE_ATTACH || args[0] == PTRACE_SEIZE))
		return process_named(tracees, tid, (pid_t)args[1]);
	return 0;
}

static uint64_t signal_bit(int signal)
{
	return (uint64_t)1 << (signal - 1);
}

void tracee_note_signal(const struct map *tracees, pid_t pid, int signal)
{
	map_each(slot, tracees) {
		struct tracee *tracee = slot->value;

		if (tracee->call.pid == pid)
			tracee->signals_taken |= signal_bit(signal);
	}
}

/* Those at which threads of the process are stopped now, whether or not that has been reported. */
static uint64_t signals_stopped_at(const struct map *tracees, pid_t pid)
{
	uint64_t signals = 0;
	siginfo_t info;

	map_each(slot, tracees) {
		if (((struct tracee *)slot->value)->call.pid == pid &&
		    ptrace(PTRACE_GETSIGINFO, (pid_t)slot->key, NULL, &info) == 0 &&
		    info.si_signo != SIGTRAP)
			signals |= signal_bit(info.si_signo);
	}
	return signals;
}

/*
 * Untraced, an ignored signal wakes nobody. Under ptrace it does, and the thread that takes it need
 * not be the one that it woke.
 */
static void undo_ignored_interruption(const struct map *tracees, const struct tracee *tracee,
				      pid_t tid)
{
	uint64_t pending, ignored = proc_ignored_signals(tid, &pending);
	uint64_t taken = tracee->signals_taken | signals_stopped_at(tracees, tracee->call.pid);

	if (!((pending | taken) & ignored) || (taken & ~ignored))
		return;
	arch_restart_call(tid);
	/* The kernel restarts a call only on its way through the handling of signals. */
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

bool tracee_note_call(const struct map *tracees, pid_t tid)
{
	struct tracee *tracee = map_get(tracees, tid);
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info);

	bool is_entry = info.op == PTRACE_SYSCALL_INFO_ENTRY;

	tracee->call.pc = info.instruction_pointer;
	tracee->is_forking = is_entry && is_fork(info.entry.nr);
	tracee->is_waiting = is_entry && is_plain_wait(info.entry.nr, info.entry.args);
	tracee->wanted = is_entry ? wanted_by(tracees, tid, info.entry.nr, info.entry.args) : 0;
	tracee->call.tid = tid;
	tracee->made.has_ended = !is_entry;
	tracee->made.result = is_entry ? 0 : info.exit.rval;
	if (is_entry) {
		tracee->made.number = info.entry.nr;
		memcpy(tracee->made.args, info.entry.args, sizeof(tracee->made.args));
		tracee->signals_taken = 0;
		tracee->call.kind = kind_of(info.entry.nr, info.entry.args);
		tracee->call.address = info.entry.args[0];
		count_call(tracee, info.entry.nr);
	}
	if (info.op == PTRACE_SYSCALL_INFO_EXIT && info.exit.rval == -EINTR)
		undo_ignored_interruption(tracees, tracee, tid);
	return info.op == PTRACE_SYSCALL_INFO_EXIT;
}

long tracee_signal(int status)
{
	return status >> 16 || WSTOPSIG(status) == SYSTEM_CALL_STOP ? 0 : WSTOPSIG(status);
}

pid_t tracee_let_go(pid_t tid)
{
	unsigned long child = 0;
	int status;

	/* A stop that has not been waited for may hold a signal, which detaching would drop. */
	if (stop_current(tid) && !stop_peek(tid) && ptrace(PTRACE_DETACH, tid, NULL, NULL) == 0)
		return 0;
	/* A first thread that has ended reports nothing until the others have. */
	if (!proc_is_alive(tid) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) != 0 ||
	    waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status))
		return 0;

	int event = status >> 16;

	if (event == PTRACE_EVENT_FORK || event == PTRACE_EVENT_VFORK ||
	    event == PTRACE_EVENT_CLONE)
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child);
	arch_restart_call(tid);
	ptrace(PTRACE_DETACH, tid, NULL, tracee_signal(status));
	return (pid_t)child;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/blocked_call.h"

#include <errno.h>
#include <limits.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <termios.h>
#include <time.h>

#include "arch/injection.h"
#include "arch/restart.h"
#include "arch/system_call.h"
#include "base/file.h"
#include "process/proc.h"
#include "process/stop.h"

/* A timeout that begins again may delay a thread by this much. */
enum {
	MAX_DELAY_S = 1
};

enum timeout_form {
	TIMEOUT_KEPT, /* there is none, or the kernel restarts the call with what is left */
	TIMEOUT_MS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_OF_FILE, /* a socket or a terminal may have one, and a least count of bytes */
};

/* The calls that have done nothing yet while they sleep, unless they are transfers. */
static const struct plain_wait {
	long number;
	enum timeout_form form;
	int timeout_argument;
} plain_waits[] = {
#ifdef SYS_poll
	{ .number = SYS_poll },
	{ .number = SYS_select },
	{ .number = SYS_pause },
	{ .number = SYS_open },
	{ SYS_epoll_wait, TIMEOUT_MS, 3 },
#endif
	{ .number = SYS_futex },
	{ .number = SYS_nanosleep },
	{ .number = SYS_clock_nanosleep },
	{ .number = SYS_restart_syscall },
	{ .number = SYS_ppoll },
	{ .number = SYS_pselect6 },
	{ .number = SYS_rt_sigsuspend },
	{ .number = SYS_wait4 },
	{ .number = SYS_waitid },
	{ .number = SYS_openat },
	{ .number = SYS_flock },
	{ .number = SYS_fcntl },
	{ SYS_read, TIMEOUT_OF_FILE, 0 },
	{ SYS_readv, TIMEOUT_OF_FILE, 0 },
	{ .number = SYS_write },
	{ SYS_recvfrom, TIMEOUT_OF_FILE, 0 },
	{ SYS_recvmsg, TIMEOUT_OF_FILE, 0 },
	{ SYS_accept, TIMEOUT_OF_FILE, 0 },
	{ SYS_accept4, TIMEOUT_OF_FILE, 0 },
	{ .number = SYS_msgrcv },
	{ .number = SYS_msgsnd },
	{ .number = SYS_mq_timedreceive },
	{ .number = SYS_mq_timedsend },
	{ .number = SYS_semop },
	{ SYS_semtimedop, TIMEOUT_TIMESPEC, 3 },
	{ SYS_epoll_pwait, TIMEOUT_MS, 3 },
	{ SYS_epoll_pwait2, TIMEOUT_TIMESPEC, 3 },
	{ SYS_rt_sigtimedwait, TIMEOUT_TIMESPEC, 2 },
};

struct blocked_call blocked_call_of(pid_t tid)
{
	AUTO(free) char *text = file_read("/proc/%d/task/%d/syscall", tid, tid);
	struct blocked_call call = { .number = -1 };
	char *rest = text;

	if (text && *text && strchr("-0123456789", *text)) {
		call.is_asleep = true;
		call.number = strtol(rest, &rest, 10);
		for (size_t i = 0; call.number >= 0 && i < COUNT_OF(call.args); i++)
			call.args[i] = strtoull(rest, &rest, 16);
		call.stack_pointer = strtoull(rest, &rest, 16);
		call.pc = strtoull(rest, NULL, 16);
	}
	if (text)
		errno = 0;
	return call;
}

static bool stat_descriptor(pid_t tid, int number, struct stat *out)
{
	AUTO(free) char *path = string_format("/proc/%d/fd/%d", tid, number);

	return stat(path, out) == 0;
}

/* A small write to a pipe is all or nothing. */
static bool is_atomic_write(pid_t tid, const struct blocked_call *call)
{
	struct stat info;

	return call->args[2] <= PIPE_BUF && stat_descriptor(tid, (int)call->args[0], &info) &&
	       S_ISFIFO(info.st_mode);
}

bool blocked_call_is_transfer(pid_t tid, const struct blocked_call *call)
{
	switch (call->number) {
	case SYS_write:
		return !is_atomic_write(tid, call);
	case SYS_recvfrom:
		return call->args[3] & MSG_WAITALL;
	case SYS_recvmsg:
		return call->args[2] & MSG_WAITALL;
	case SYS_writev:
	case SYS_pwritev2:
	case SYS_sendto:
	case SYS_sendmsg:
	case SYS_sendmmsg:
	case SYS_sendfile:
		return true;
	default:
		return false;
	}
}

static bool has_long_timeout(pid_t tid, const struct blocked_call *call,
			     const struct plain_wait *wait)
{
	uint64_t argument = call->args[wait->timeout_argument];
	struct timespec timeout;

	if (wait->form == TIMEOUT_MS)
		return (int)argument > MAX_DELAY_S * 1000;
	return wait->form == TIMEOUT_TIMESPEC && argument &&
	       (!proc_read_memory(tid, argument, &timeout, sizeof(timeout)) ||
		(uint64_t)timeout.tv_sec + !!timeout.tv_nsec > MAX_DELAY_S);
}

static const char cut_transfer[] = "its transfer would be cut short",
		  renewed_timeout[] = "its timeout would begin again",
		  unknown_call[] = "its system call might be disturbed";

/* Only a copy of the descriptor tells how a socket or a terminal is set. */
static const char *objection_of_file(pid_t tid, int number)
{
	struct stat info;

	if (stat_descriptor(tid, number, &info) && !S_ISSOCK(info.st_mode) &&
	    !S_ISCHR(info.st_mode))
		return NULL;

	AUTO(close) int process = proc_open_pidfd((pid_t)proc_status_number(tid, "Tgid"));
	AUTO(close) int fd = (int)syscall(SYS_pidfd_getfd, process, number, 0);
	struct timeval timeout = { 0 };
	struct termios terminal;
	int least = 1;

	if (fd < 0)
		return unknown_call;
	getsockopt(fd, SOL_SOCKET, SO_RCVLOWAT, &least, &(socklen_t){ sizeof(least) });
	getsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, &(socklen_t){ sizeof(timeout) });
	if (tcgetattr(fd, &terminal) == 0 && !(terminal.c_lflag & ICANON)) {
		least = terminal.c_cc[VMIN];
		timeout.tv_sec = least ? 0 : (terminal.c_cc[VTIME] + 9) / 10;
	}
	if (least > 1)
		return cut_transfer;
	return timeout.tv_sec + !!timeout.tv_usec > MAX_DELAY_S ? renewed_timeout : NULL;
}

const char *blocked_call_objection(pid_t tid, const struct blocked_call *call)
{
	if (call->number < 0)
		return NULL;
	if (blocked_call_is_transfer(tid, call))
		return cut_transfer;
	for (const struct plain_wait *wait = plain_waits;
	     wait < plain_waits + COUNT_OF(plain_waits); wait++) {
		if (wait->number != call->number)
			continue;
		if (wait->form == TIMEOUT_OF_FILE)
			return objection_of_file(tid, (int)call->args[0]);
		return has_long_timeout(tid, call, wait) ? renewed_timeout : NULL;
	}
	return unknown_call;
}

/* arm64 has forgotten the call by the time of the stop, and its first argument too. */
void blocked_call_restart(pid_t tid, int stop, const struct blocked_call *call)
{
	struct user_regs_struct registers;
	uint64_t pending, blocked = 0;

	arch_restart_call(tid);
	if (call->number < 0 || call->number == SYS_close || !stop_is_parked(stop) ||
	    !stop_get_registers(tid, &registers) || arch_call_result(&registers) != -EINTR ||
	    arch_pc(&registers) != call->pc ||
	    arch_stack_pointer(&registers) != call->stack_pointer)
		return;

	uint64_t ignored = proc_ignored_signals(tid, &pending);

	ptrace(PTRACE_GETSIGMASK, tid, sizeof(blocked), &blocked);
	if (pending & ~ignored & ~blocked)
		return;
	arch_load_call(&registers, call->number, call->args);
	arch_set_pc(&registers, call->pc - arch_system_call.size);
	stop_set_registers(tid, &registers);
}

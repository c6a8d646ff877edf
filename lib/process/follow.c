// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/follow.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
	SYSTEM_CALL_STOP = SIGTRAP | 0x80,
	STOPS_PER_TURN = 256
};

#define OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)

static sigset_t only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

static struct arrival *tracee_of(struct target *target, pid_t tid)
{
	struct arrival *pending = map_get(&target->tracees, tid);

	if (!pending) {
		pending = NEW(struct arrival);
		*pending = (struct arrival){ .kind = ARRIVAL_OTHER,
					     .pid = (pid_t)proc_status_number(tid, "Tgid") };
		map_put(&target->tracees, tid, pending);
	}
	return pending;
}

static void resume(struct target *target, pid_t tid, long signal)
{
	if (target->is_letting_go)
		free(map_take(&target->tracees, tid));
	ptrace(target->is_letting_go ? PTRACE_DETACH : PTRACE_SYSCALL, tid, NULL, signal);
}

static enum arrival_kind kind_of(uint64_t number, const uint64_t *args)
{
	if (number == SYS_mmap && (args[2] & PROT_EXEC) && !(args[3] & MAP_ANONYMOUS))
		return ARRIVAL_CODE;
	if (number == SYS_mprotect)
		return args[2] & PROT_EXEC ? ARRIVAL_CODE : ARRIVAL_PROTECT;
	return ARRIVAL_OTHER;
}

/* True at the end of a system call, which `pending` then describes. */
static bool note_system_call(pid_t tid, struct arrival *pending)
{
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof(info), &info);
	pending->pc = info.instruction_pointer;
	if (info.op == PTRACE_SYSCALL_INFO_ENTRY) {
		pending->kind = kind_of(info.entry.nr, info.entry.args);
		pending->address = info.entry.args[0];
	}
	return info.op == PTRACE_SYSCALL_INFO_EXIT;
}

/*
 * Ctrl-Z reaches utrace too, but if utrace stopped at once it could not pass the signal on. So it
 * waits, blocked, until the program has stopped.
 */
static void share_stop(const struct target *target, pid_t tid)
{
	sigset_t suspend = only(SIGTSTP);

	if (tid == target->program && target->is_following) {
		sigprocmask(SIG_UNBLOCK, &suspend, NULL);
		sigprocmask(SIG_BLOCK, &suspend, NULL);
	}
}

/* True if the thread is left stopped, at an exec or the end of a system call. */
static bool handle_stop(struct target *target, pid_t tid, int status, struct arrival *out)
{
	int event = status >> 16, signal = WSTOPSIG(status);
	unsigned long former_tid = tid;

	if (!WIFSTOPPED(status)) {
		free(map_take(&target->tracees, tid));
		if (tid == target->program)
			target_note_end(target, status);
		return false;
	}

	struct arrival *pending = tracee_of(target, tid);

	if (event == PTRACE_EVENT_EXEC) {
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former_tid);
		if ((pid_t)former_tid != tid)
			free(map_take(&target->tracees, former_tid));
		pending->kind = ARRIVAL_OTHER;
		*out = (struct arrival){ .kind = ARRIVAL_EXEC, .pid = pending->pid };
		return true;
	}
	if (signal == SYSTEM_CALL_STOP && note_system_call(tid, pending)) {
		*out = *pending;
		return true;
	}
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP && !target->is_letting_go) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		share_stop(target, tid);
	} else {
		resume(target, tid, event || signal == SYSTEM_CALL_STOP ? 0 : signal);
	}
	return false;
}

bool follow_step(struct target *target, struct arrival *out)
{
	int status;

	ptrace(PTRACE_SETOPTIONS, target->program, NULL, (long)OPTIONS);
	resume(target, target->program, 0);
	while (target->program && waitpid(target->program, &status, 0) > 0) {
		if (handle_stop(target, target->program, status, out))
			return true;
	}
	return false;
}

bool follow_begin(struct target *target, bool follows_children, struct error *err)
{
	long options = OPTIONS | PTRACE_O_TRACECLONE |
		       (follows_children ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
	struct epoll_event event = { .events = EPOLLIN };
	sigset_t child = only(SIGCHLD), blocked = child;

	sigaddset(&blocked, SIGTSTP);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	target->stop_fd = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	if (target->stop_fd < 0 ||
	    epoll_ctl(target->wake_fd, EPOLL_CTL_ADD, target->stop_fd, &event) != 0 ||
	    ptrace(PTRACE_SETOPTIONS, target->program, NULL, options) != 0)
		return fail_errno(err, "cannot follow the program");
	target->is_held = false;
	target->is_following = true;
	tracee_of(target, target->program);
	resume(target, target->program, 0);
	return true;
}

bool follow_next(struct target *target, struct arrival *out)
{
	struct signalfd_siginfo notice;
	int status;

	if (!target->is_following)
		return false;
	if (target->stopped)
		resume(target, target->stopped, 0);
	target->stopped = 0;
	while (read(target->stop_fd, &notice, sizeof(notice)) > 0)
		;
	for (int turn = 0; turn < STOPS_PER_TURN; turn++) {
		pid_t tid = waitpid(-1, &status, WNOHANG | __WALL);

		if (tid <= 0)
			return false;
		if (!handle_stop(target, tid, status, out))
			continue;
		if (out->kind <= ARRIVAL_CODE && !target->is_letting_go) {
			target->stopped = tid;
			return true;
		}
		resume(target, tid, 0);
	}
	raise(SIGCHLD); /* to come back for the rest */
	return false;
}

void follow_list_processes(const struct target *target, pid_vector *out)
{
	map_each(slot, &target->tracees)
		vector_push(out, ((struct arrival *)slot->value)->pid);
}

void follow_end(struct target *target)
{
	sigset_t suspend = only(SIGTSTP);

	if (!target->is_following || target->is_letting_go)
		return;
	target->is_letting_go = true;
	/* One that the program ignored is still waiting. */
	sigtimedwait(&suspend, NULL, &(struct timespec){ 0 });
	sigprocmask(SIG_UNBLOCK, &suspend, NULL);
}

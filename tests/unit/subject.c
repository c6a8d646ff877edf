// SPDX-License-Identifier: GPL-2.0-or-later
#include "subject.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"
#include "process/stop.h"
#include "unit.h"

/* cmocka's handlers would go on with the tests in the child. */
static pid_t fork_plainly(void)
{
	pid_t pid = fork();

	assert_true(pid >= 0);
	if (pid == 0) {
		for (int number = 1; number < NSIG; number++)
			(void)signal(number, SIG_DFL);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	}
	return pid;
}

struct subject subject_start(int (*work)(int socket))
{
	int ends[2];
	char ready;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);

	pid_t pid = fork_plainly();

	if (pid == 0) {
		close(ends[0]);
		prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
		_exit(write(ends[1], "", 1) == 1 ? work(ends[1]) : 1);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &ready, 1), 1);
	return (struct subject){ pid, ends[0] };
}

void subject_await_sleep(pid_t tid)
{
	for (;; usleep(200)) {
		AUTO(free) char *status = file_read("/proc/%d/status", tid);

		assert_true(status && !strstr(status, "State:\tZ"));
		if (strstr(status, "State:\tS"))
			return;
	}
}

void subject_hold(pid_t tid)
{
	int status;

	assert_int_equal(ptrace(PTRACE_SEIZE, tid, NULL, (long)SUBJECT_OPTIONS), 0);
	assert_int_equal(ptrace(PTRACE_INTERRUPT, tid, NULL, NULL), 0);
	assert_int_equal(waitpid(tid, &status, __WALL), tid);
	assert_true(stop_is_parked(status >> 8));
}

int subject_ask(struct subject subject, char question)
{
	unsigned char answer;

	return send(subject.socket, &question, 1, MSG_NOSIGNAL) == 1 &&
			       read(subject.socket, &answer, 1) == 1
		       ? answer
		       : -1;
}

int subject_finish(struct subject subject)
{
	int status;

	shutdown(subject.socket, SHUT_WR);
	assert_int_equal(waitpid(subject.pid, &status, 0), subject.pid);
	close(subject.socket);
	return status;
}

int subject_descriptor_count(pid_t pid)
{
	AUTO(free) char *path = string_format("/proc/%d/fd", pid);
	AUTO(closedir) DIR *dir = opendir(path);
	int count = 0;

	while (directory_next(dir))
		count++;
	return count;
}

static bool is_about_to_act(pid_t tracer)
{
	struct __ptrace_syscall_info info = { 0 };

	ptrace(PTRACE_GET_SYSCALL_INFO, tracer, sizeof(info), &info);
	return info.op == PTRACE_SYSCALL_INFO_ENTRY &&
	       (info.entry.nr == SYS_ptrace || info.entry.nr == SYS_waitid ||
		info.entry.nr == SYS_pwrite64);
}

bool subject_kill_tracer_at(int step, void (*work)(pid_t pid), pid_t pid)
{
	pid_t tracer = fork_plainly();
	int status;

	if (tracer == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		(void)raise(SIGSTOP);
		work(pid);
		_exit(0);
	}
	assert_int_equal(waitpid(tracer, &status, 0), tracer);
	ptrace(PTRACE_SETOPTIONS, tracer, NULL, (long)PTRACE_O_TRACESYSGOOD);
	do {
		ptrace(PTRACE_SYSCALL, tracer, NULL, NULL);
		assert_int_equal(waitpid(tracer, &status, 0), tracer);
	} while (WIFSTOPPED(status) && !(is_about_to_act(tracer) && step-- == 0));
	if (!WIFSTOPPED(status)) {
		assert_int_equal(status, 0);
		return false;
	}
	kill(tracer, SIGKILL);
	assert_int_equal(waitpid(tracer, &status, 0), tracer);
	return true;
}

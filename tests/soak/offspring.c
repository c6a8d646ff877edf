// SPDX-License-Identifier: GPL-2.0-or-later
/* Children that come and go. Most are forks, and some run the program anew. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "churn.h"

enum {
	ALIVE = 4,
	SPAWNS_ONE_IN = 5,
	PAUSE_US = 50000,
	TWINS_PAUSE_US = 100000,
};

unsigned long children;
bool keeps_children;

/*
 * It ends only when it is told to. A SIGCHLD that came while posix_spawn() has all signals blocked
 * would not be dropped, and would interrupt another thread's wait.
 */
int run_child(void)
{
	check_sums(getpid());
	CHECK(read(STDIN_FILENO, &(char){ 0 }, 1) >= 0);
	check_sums(getppid());
	return 0;
}

static pid_t spawn_child(int input)
{
	char *argv[] = { (char[]){ "churn" }, (char[]){ "child" }, NULL };
	posix_spawn_file_actions_t actions;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	CHECK(posix_spawn(&pid, "/proc/self/exe", &actions, NULL, argv, environ) == 0);
	posix_spawn_file_actions_destroy(&actions);
	return pid;
}

static pid_t fork_child(int input)
{
	pid_t pid = fork();

	CHECK(pid >= 0);
	if (pid == 0) {
		/* It has the writing end too, and so would outlive its parent. */
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(input, STDIN_FILENO);
		_exit(run_child());
	}
	return pid;
}

static void reap(pid_t pid)
{
	int status;

	CHECK(waitpid(pid, &status, WUNTRACED) == pid);
	if (status)
		dprintf(STDERR_FILENO, "child %d has status %#x\n", pid, status);
	CHECK(status == 0);
}

/* One ends while the next is being made. fork() may block signals, as the bare call does not. */
void fork_twins(void)
{
	pid_t twins[2];

	sleep_us(TWINS_PAUSE_US);
	if (READ(keeps_children))
		return;
	for (int i = 0; i < 2; i++) {
		twins[i] = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
		CHECK(twins[i] >= 0);
		if (twins[i] == 0) {
			check_sums(i);
			_exit(0);
		}
		COUNT(children);
	}
	reap(twins[0]);
	reap(twins[1]);
}

void replace_child(void)
{
	static struct child {
		pid_t pid;
		int input;
	} alive[ALIVE];
	static unsigned long turn;
	struct child *child = &alive[turn % ALIVE];
	int ends[2];

	sleep_us(PAUSE_US);
	if (READ(keeps_children))
		return;
	if (child->pid) {
		CHECK(write(child->input, "", 1) == 1 && close(child->input) == 0);
		reap(child->pid);
	}
	CHECK(pipe2(ends, O_CLOEXEC) == 0);
	COUNT(children);
	child->pid = ++turn % SPAWNS_ONE_IN ? fork_child(ends[0]) : spawn_child(ends[0]);
	child->input = ends[1];
	close(ends[0]);
}

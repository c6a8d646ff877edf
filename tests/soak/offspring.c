// SPDX-License-Identifier: GPL-2.0-or-later
/* Children that come and go. Most are forks, and some run the program anew. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "churn.h"

enum {
	ALIVE = 4,
	SPAWNS_ONE_IN = 5,
	PAUSE_US = 50000,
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
		dup2(input, STDIN_FILENO);
		_exit(run_child());
	}
	return pid;
}

void replace_child(void)
{
	static struct child {
		pid_t pid;
		int input;
	} alive[ALIVE];
	struct child *child = &alive[children % ALIVE];
	int ends[2], status;

	sleep_us(PAUSE_US);
	if (READ(keeps_children))
		return;
	if (child->pid) {
		CHECK(write(child->input, "", 1) == 1 && close(child->input) == 0);
		CHECK(waitpid(child->pid, &status, WUNTRACED) == child->pid);
		if (status)
			dprintf(STDERR_FILENO, "child %d has status %#x\n", child->pid, status);
		CHECK(status == 0);
	}
	CHECK(pipe2(ends, O_CLOEXEC) == 0);
	child->pid = COUNT(children) % SPAWNS_ONE_IN ? fork_child(ends[0]) : spawn_child(ends[0]);
	child->input = ends[1];
	close(ends[0]);
}

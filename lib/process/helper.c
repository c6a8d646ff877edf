// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"

/* Holding on to stdout would keep the next command of a pipeline waiting. */
static void keep_only(int fd)
{
	int null = open("/dev/null", O_RDWR);

	for (int standard = 0; standard <= STDERR_FILENO; standard++) {
		if (standard != fd && dup2(null, standard) < 0)
			close(standard);
	}
	for (int other = STDERR_FILENO + 1; other < fd; other++)
		close(other);
	closefrom((fd > STDERR_FILENO ? fd : STDERR_FILENO) + 1);
}

bool helper_start(const char *name, helper_fn *work, void *context, int *socket, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_errno(err, "cannot start %s", name);

	pid_t parent = fork();
	int status = 1;

	if (parent == 0) {
		pid_t helper = fork();

		if (helper == 0) {
			prctl(PR_SET_NAME, name);
			keep_only(ends[1]);
			work(ends[1], context);
		}
		_exit(helper < 0);
	}
	if (parent > 0)
		waitpid(parent, &status, 0);
	close(ends[1]);
	if (status != 0) {
		close(ends[0]);
		return fail(err, "cannot start %s: no process can be made", name);
	}
	*socket = ends[0];
	return true;
}

struct janitor_work {
	helper_fn *work;
	void *context;
};

static void run_janitor(int socket, void *context)
{
	const struct janitor_work *janitor = context;

	if (setsid() >= 0 && chdir("/") == 0)
		janitor->work(socket, janitor->context);
}

bool helper_start_janitor(helper_fn *work, void *context, int *socket, int *greeting,
			  struct error *err)
{
	AUTO(close) int ours = -1;

	if (!helper_start("utrace-janitor", run_janitor, &(struct janitor_work){ work, context },
			  &ours, err))
		return false;
	if (TEMP_FAILURE_RETRY(read(ours, greeting, sizeof(*greeting))) != sizeof(*greeting))
		return fail(err, "the janitor ended before it began");
	*socket = take_fd(&ours);
	return true;
}

bool helper_greet(int socket, int error)
{
	return send(socket, &error, sizeof(error), MSG_NOSIGNAL) == sizeof(error);
}

bool helper_is_dismissed(int socket)
{
	char word;

	return read(socket, &word, 1) == 1;
}

void helper_dismiss(int socket)
{
	send(socket, "", 1, MSG_NOSIGNAL);
}

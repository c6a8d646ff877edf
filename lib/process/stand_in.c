// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/stand_in.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* For the rest of stand_in_run()'s frame, and clone()'s. */
	STACK_GAP = 4096
};

struct stand_in {
	void (*work)(void *context);
	void *context;
};

static int stand_in_main(void *argument)
{
	const struct stand_in *stand_in = argument;

	prctl(PR_SET_NAME, "utrace-attach");
	setpgid(0, 0);
	stand_in->work(stand_in->context);
	return 0;
}

/* Like the child of a vfork, it goes on down the stack of the thread that waits for it. */
enum stand_in_result stand_in_run(void (*work)(void *context), void *context)
{
	struct stand_in stand_in = { work, context };
	sigset_t all, before;
	int status = 0;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);

	pid_t child = clone(stand_in_main, (char *)__builtin_frame_address(0) - STACK_GAP,
			    CLONE_VM | CLONE_FILES | CLONE_VFORK, &stand_in);

	while (child > 0 && waitpid(child, &status, __WALL) < 0 && errno == EINTR)
		;
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (child < 0)
		return STAND_IN_UNAVAILABLE;
	return status ? STAND_IN_KILLED : STAND_IN_DONE;
}

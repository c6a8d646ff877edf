// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/seccomp.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "process/proc.h"

/* Filters are never removed, so a descendant that has as many as utrace has the same ones. */
bool seccomp_is_inherited(pid_t tid)
{
	long mode = proc_status_number(tid, "Seccomp");

	if (mode <= 0)
		return true;

	long count = proc_status_number(tid, "Seccomp_filters");

	return count > 0 && count == proc_status_number(getpid(), "Seccomp_filters");
}

bool seccomp_allows(bool (*calls)(void))
{
	if (proc_status_number(getpid(), "Seccomp") <= 0)
		return true;

	pid_t child = fork();
	int status = 1;

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		_exit(!calls());
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	return status == 0;
}

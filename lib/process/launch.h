// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts a program, and holds it before its first instruction. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

struct launch {
	char *const *argv;
	const char *user; /* a name or a number; NULL to stay the same */
	bool stdout_to_stderr;
	/* As utrace found them, for the program to inherit. */
	sigset_t signal_mask;
	bool ignores_sigchld;
};

/*
 * Searches PATH as a shell does. The error's code is ENOENT or EACCES; the caller frees the path.
 */
bool launch_find(const char *name, char **path, struct error *err);

bool launch_is_script(const char *path);

/*
 * The child is left in a ptrace stop just after its exec; if utrace dies, it runs on.
 * `exec_errno` is set if the exec itself was what failed.
 */
bool launch_start(const struct launch *launch, const char *path, pid_t *pid, int *exec_errno,
		  struct error *err);

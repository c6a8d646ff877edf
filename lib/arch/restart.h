// SPDX-License-Identifier: GPL-2.0-or-later
/* Restarts a system call that a ptrace stop has interrupted. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	KERNEL_ERESTARTSYS = 512,
	KERNEL_ERESTARTNOINTR = 513,
	KERNEL_ERESTARTNOHAND = 514,
};

/*
 * For a thread that is stopped at the end of a system call, with a signal to come: if the call has
 * failed with EINTR, has the kernel run it again unless a handler runs. At the signal's own stop
 * it would be too late on arm64, which has forgotten the call by then.
 */
void arch_restart_call(pid_t tid);

/* Whether that also works at the signal's own stop. */
extern const bool arch_restarts_at_signal;

// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <sys/types.h>

/*
 * For a thread in a ptrace stop, about to be given a signal: if its system call has just failed
 * with EINTR, has the kernel run that call again unless a handler runs.
 */
void arch_restart_call(pid_t tid);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a seccomp filter stands in the way of system calls that utrace has a thread make. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the thread has no filter but those that utrace itself is under. */
bool seccomp_is_inherited(pid_t tid);

/* Whether `calls` returns true under utrace's own filters. If there are any, a child tries it. */
bool seccomp_allows(bool (*calls)(void));

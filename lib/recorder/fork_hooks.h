// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A plain fork of an attached process is followed without ptrace. While a thread has a tracer, the
 * end of an earlier child wakes some other thread with a SIGCHLD that the kernel would have
 * dropped. So a second hook comes after the system call. There the parent summons utrace to look
 * for the child, and the child waits until utrace knows it. For this folder only.
 */
#pragma once

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

/* Before a system call that has the second hook. False if ptrace has to follow it after all. */
bool fork_hooks_before(struct space_state *space, uint64_t stack_pointer, uint32_t number,
		       const uint64_t *args);

void fork_hooks_after(struct space_state *space, uint64_t stack_pointer, long result);

#pragma GCC visibility pop

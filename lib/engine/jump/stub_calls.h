// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a thread's seccomp filters let its stubs make the calls of recorder/kernel_calls.h. */
#pragma once

#include "process/freeze.h"

/* For a thread that is stopped. `are_allowed_here` is the answer for utrace's own filters. */
bool stub_calls_are_allowed(pid_t tid, bool are_allowed_here);

/*
 * The same for all the threads of a process that is being attached to, each of which may have
 * filters of its own. Fails, with a reason, if it must not be patched at all. None is in
 * strict mode.
 */
bool stub_calls_check_process(const frozen_vector *threads, bool are_allowed_here,
			      bool *are_allowed, struct error *err);

/* Whether the recorder's system calls work under utrace's own seccomp filters. */
bool stub_calls_are_allowed_here(void);

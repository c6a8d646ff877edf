// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes system calls in a thread that ptrace holds. If utrace dies at any moment, the thread
 * closes the descriptor that it was lent, takes back its registers and signal mask, and goes on.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

struct borrowed;

/*
 * The thread is stopped at the end of a system call, by PTRACE_INTERRUPT, or at an event such as
 * its exec. `options` are its ptrace options, which it has again afterwards. Fails, with nothing
 * changed, if a seccomp filter might punish the calls and cannot be suspended.
 */
bool borrow_begin(pid_t tid, long options, struct borrowed **out, struct error *err);

/* Leaves it stopped, to be resumed with no signal. If it was killed, it is still to be waited for. */
void borrow_end(struct borrowed *borrowed);

DEFINE_AUTO(struct borrowed *, borrow_end)

pid_t borrow_tid(const struct borrowed *borrowed);

/* Its /proc/PID/mem, open for writing until borrow_end(). */
int borrow_memory(const struct borrowed *borrowed);

/* The result, or minus the errno. */
long borrow_call(struct borrowed *borrowed, long number, const uint64_t args[6]);

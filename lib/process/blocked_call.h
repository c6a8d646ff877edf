// SPDX-License-Identifier: GPL-2.0-or-later
/* The system call that a thread sleeps in, and what a ptrace stop does to it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* What /proc/TID/syscall says. */
struct blocked_call {
	long number; /* -1 if the thread is running, or in no call */
	uint64_t args[6];
	uint64_t stack_pointer, pc;
	bool is_asleep; /* or stopped; otherwise nothing is known */
};

/* errno is 0 afterwards, unless the file could not be read. */
struct blocked_call blocked_call_of(pid_t tid);

/* Whether it may have moved some of its bytes, so that a stop would make it return their count. */
bool blocked_call_is_transfer(pid_t tid, const struct blocked_call *call);

/* Why the call would not go on as before after a stop and a restart; NULL if it would. */
const char *blocked_call_objection(pid_t tid, const struct blocked_call *call);

/* Undoes the EINTR of a thread that is at `stop`. `call` is from just before it was stopped. */
void blocked_call_restart(pid_t tid, int stop, const struct blocked_call *call);

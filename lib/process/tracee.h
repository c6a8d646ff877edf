// SPDX-License-Identifier: GPL-2.0-or-later
/* One thread under ptrace, for this folder only. */
#pragma once

#include "process/follow.h"

enum {
	SYSTEM_CALL_STOP = SIGTRAP | 0x80
};

struct tracee {
	struct follow_event call; /* the system call that it is in */
	struct system_call made;  /* the same, as it was made */
	uint64_t signals_taken;	  /* by any thread of its process, since the call began */
	unsigned quiet_calls;	  /* since it mapped code from a file, or was reported as busy */
	bool is_leaving;	  /* it is let go at its next stop */
	bool is_coasting;	  /* it stops only at forks, execs and signals */
	bool is_waiting;	  /* in a call that an interruption leaves exactly as it was */
	bool is_forking;
	bool straddles; /* it was forking while an event was opened */
	pid_t wanted;	/* the call is to trace this process, or 0 */
};

/* At a system-call stop. True at the end of the call, which tracee->call then describes. */
bool tracee_note_call(const struct map *tracees, pid_t tid);

/* A thread of this process is being given a signal. */
void tracee_note_signal(const struct map *tracees, pid_t pid, int signal);

/* The signal to resume it with, after a stop with this wait status. */
long tracee_signal(int status);

/* Detaches from a thread that is not known to be stopped. Returns a child that it has just made. */
pid_t tracee_let_go(pid_t tid);

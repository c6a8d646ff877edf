// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes one thread that PTRACE_SEIZE holds from stop to stop. No wait here reaps it, so its exit
 * status is left for whoever follows it.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <sys/user.h>

/* A stop is told by the bits of a wait status above the low eight: a signal, and an event. */
enum {
	STOP_NONE = 0,
	STOP_SYSTEM_CALL = SIGTRAP | 0x80,
};

/* Its next stop, which a later wait sees again; STOP_NONE if it has ended. */
int stop_wait(pid_t tid);

/* The same without waiting: STOP_NONE too if no stop is left to be reported. */
int stop_peek(pid_t tid);

/* Keeps a later wait from seeing the stop that it is at. */
void stop_consume(pid_t tid);

/* The stop that it is at, reported or not; STOP_NONE if it runs, listens or is not ours. */
int stop_current(pid_t tid);

/* Whether it is the stop of PTRACE_INTERRUPT, of a new thread, or of job control. */
bool stop_is_parked(int stop);

/*
 * Takes a stopped thread to such a stop without running any of its instructions, and gives it
 * `signal` on the way. A system call that it is in ends first. STOP_NONE if the thread has ended.
 */
int stop_park(pid_t tid, int signal);

/* Whether it is stopped before a system call. */
bool stop_is_before_call(pid_t tid);

/* Parks such a thread at the call's instruction, with the call still to be made. */
int stop_postpone_call(pid_t tid);

/* False for a 32-bit thread too. */
bool stop_get_registers(pid_t tid, struct user_regs_struct *out);
bool stop_set_registers(pid_t tid, const struct user_regs_struct *registers);

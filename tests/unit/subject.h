// SPDX-License-Identifier: GPL-2.0-or-later
/* A forked child for the tests of ptrace to work on. */
#pragma once

#include <stdbool.h>
#include <sys/ptrace.h>
#include <sys/types.h>

enum {
	SUBJECT_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC
};

struct subject {
	pid_t pid;
	int socket;
};

/* `work` gets the other end of the socket, and returns the exit status. */
struct subject subject_start(int (*work)(int socket));

/* Waits until the thread sleeps. */
void subject_await_sleep(pid_t tid);

/* Seizes and stops it. */
void subject_hold(pid_t tid);

/* Sends a byte, and returns the one that comes back; -1 if none does. */
int subject_ask(struct subject subject, char question);

/* Closes the socket, and returns the wait status. */
int subject_finish(struct subject subject);

int subject_descriptor_count(pid_t pid);

/*
 * Runs `work` in another process, which is killed after `step` of the system calls that can reach
 * a tracee. False if it ended before that.
 */
bool subject_kill_tracer_at(int step, void (*work)(pid_t pid), pid_t pid);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a started program, and what it starts, under ptrace, to hold each just as it maps new code.
 * It stops them at system calls, and writes nothing into them: a breakpoint, or a seccomp filter
 * that asks for a tracer, would kill the program if utrace died.
 */
#pragma once

#include <stdint.h>

#include "process/target.h"

enum follow_event_kind {
	FOLLOW_BIRTH,	/* of a thread or process born too late for follow_list_processes */
	FOLLOW_RELEASE, /* the process was let go, because it wants another tracer */
	FOLLOW_BUSY,	/* a thread has made many system calls, and mapped no code from a file */
	FOLLOW_EXEC,
	FOLLOW_CODE,	/* memory was made executable, or was moved over other memory */
	FOLLOW_PROTECT, /* any other mprotect */
	FOLLOW_OTHER,	/* any other system call */
};

struct follow_event {
	enum follow_event_kind kind;
	pid_t pid;
	pid_t tid;	  /* the thread that is held, or 0 */
	uint64_t address; /* of an mprotect */
	uint64_t pc;
};

struct system_call {
	bool has_ended;
	uint64_t number;
	uint64_t args[6];
	int64_t result;
};

enum follow_pace {
	FOLLOW_EVERY_CALL,
	FOLLOW_COASTING, /* it stops only at forks, execs and signals */
	FOLLOW_DETACHED, /* until follow_interrupt() */
};

/*
 * For an engine that learns from ptrace all that becomes of the threads. Each call but `ended` is
 * made while the thread is held. With an observer there is no FOLLOW_BIRTH or FOLLOW_BUSY.
 */
struct follow_observer {
	/* It has not run yet. `parent` is the thread that made it, or 0 if that is not known. */
	void (*born)(struct follow_observer *observer, pid_t parent, pid_t pid, pid_t tid);
	void (*ended)(struct follow_observer *observer, pid_t tid, int status);
	void (*signalled)(struct follow_observer *observer, pid_t tid, int signal);
	/* At each end of a call. It may forget the thread. */
	void (*at_call)(struct follow_observer *observer, pid_t tid,
			const struct system_call *call);
	/* As the thread is about to go on. */
	enum follow_pace (*resuming)(struct follow_observer *observer, pid_t tid);
	/* Before `ended`, while /proc still has the thread. May be NULL. */
	void (*ending)(struct follow_observer *observer, pid_t tid);
};

/* The ptrace options of a thread that is followed with its children. */
extern const long follow_options;

/* Runs the held program to the end of its next system call. False if it has ended instead. */
bool follow_step(struct target *target, struct follow_event *out);

/* Instead of target_release. Without a program it follows only the threads that it is given. */
bool follow_begin(struct target *target, bool follows_children, struct error *err);

/*
 * Deals with the stops that are waiting, up to the first event other than FOLLOW_PROTECT and
 * FOLLOW_OTHER. That thread is held until the next call.
 */
bool follow_next(struct target *target, struct follow_event *out);

/* Those that are being born at this moment are reported by follow_next, before they run. */
void follow_list_processes(struct target *target, pid_vector *out);

/* Lets go of each thread at its next stop. Forcing one could fail its system call with EINTR. */
void follow_end(struct target *target);

/* The same for one process, or for each if `pid` is 0. A thread that only waits goes at once. */
void follow_let_go(struct target *target, pid_t pid);

/*
 * No longer stops the process at system calls, so that only its children and its next program are
 * held. False where a signal that it ignores could then fail a call with EINTR.
 */
bool follow_coast(struct target *target, pid_t pid);

/*
 * Brings a thread of process `pid` to a stop soon, so that the observer is asked about it. False if
 * it is not followed, and cannot be seized.
 */
bool follow_interrupt(struct target *target, pid_t pid, pid_t tid);

/* Follows a thread that the caller has seized and stopped, and lets it go on. */
void follow_adopt(struct target *target, pid_t tid);

/* Whether any of its threads is still followed. */
bool follow_has_process(const struct target *target, pid_t pid);

/* Its threads have been detached by other means. */
void follow_forget(struct target *target, pid_t pid);

/* For this folder: the thread has been waited for, with this status. */
void follow_note_end(struct target *target, pid_t tid, int status);

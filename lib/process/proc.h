// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc says about a process. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/vector.h"

typedef VECTOR(pid_t) pid_vector;

/* If so, ftrace and the process connector know threads by other numbers than utrace does. */
bool proc_is_in_pid_namespace(void);

/* False too if that cannot be told. */
bool proc_shares_pid_namespace(pid_t pid);

/* Fails unless /proc numbers processes as utrace's system calls do. */
bool proc_check_ours(struct error *err);

/* A numeric line of /proc/TID/status, such as "Tgid"; -1 if there is none. */
long proc_status_number(pid_t tid, const char *field);

/* The user that it makes files as; -1 if it has gone. */
long proc_user(pid_t tid);

/* The id that the thread has in its own PID namespace; -1 if it has gone. */
long proc_own_tid(pid_t tid);

/* The letter that ps shows; X if it has gone. */
char proc_state(pid_t tid);

/* False for a thread that has ended, even if nobody has waited for it yet. */
bool proc_is_alive(pid_t tid);

/* Whether it is running, could run, or is in an uninterruptible sleep. */
bool proc_is_busy(pid_t tid);

/* How often the thread has left a processor. */
uint64_t proc_switches(pid_t tid);

/* How long it has run, give or take a tick; 0 if that is not known. */
uint64_t proc_run_ns(pid_t tid);

/* How long a thread has run in user mode and in the kernel, in clock ticks. */
struct proc_ticks {
	long user, kernel;
};

struct proc_ticks proc_ticks_of(pid_t tid);

void proc_list_threads(pid_t pid, pid_vector *out);

/* The process's first thread that is alive, or 0. A main thread that has ended shows no files. */
pid_t proc_live_thread(pid_t pid);

/* Begin with `pid` set and the rest zeroed. */
struct proc_visit {
	pid_t pid;
	pid_t tid;
	int tries;
};

/*
 * The condition of a loop that looks at what the threads of `pid` share. It puts a live one in
 * `tid`, and another if that one has ended since. A process that has ended gets one round.
 */
bool proc_visit_next(struct proc_visit *visit);

/* The program that the process runs, even if it was deleted since. The caller frees the path. */
bool proc_open_executable(pid_t pid, int *fd, char **path, struct error *err);

/* 0 if it has gone. */
ino_t proc_executable_inode(pid_t pid);

/* Adds every process. */
void proc_list_all(pid_vector *out);

/* Adds the processes whose program has this inode number, on whatever device. */
void proc_list_runners(ino_t inode, pid_vector *out);

/* Where the heap begins, even while it is empty; 0 if that is not known. */
uint64_t proc_heap_start(pid_t tid);

/* When it was born, by CLOCK_BOOTTIME; 0 if it has gone. */
uint64_t proc_start_ns(pid_t pid);

/* Whether the thread is alive and has not begun to exit. */
bool proc_lives_on(pid_t tid);

/* Whether no thread of the process lives on. */
bool proc_is_ending(pid_t pid);

bool proc_is_kernel_thread(pid_t tid);

/* Always false on arm64, where /proc does not say. */
bool proc_has_shadow_stack(pid_t tid);

/* Just after an exec: whether the program is set-uid, has capabilities, or is unreadable. */
bool proc_is_privileged(pid_t pid);

/* The unblocked signals that a thread ignores, and those that are pending. Bit 0 is signal 1. */
uint64_t proc_ignored_signals(pid_t tid, uint64_t *pending);

void proc_list_children(pid_t pid, pid_vector *out);
void proc_list_children_of_thread(pid_t tid, pid_vector *out);

/* Whether it has one address space with any of them. False too if that cannot be told. */
bool proc_shares_memory(pid_t pid, const pid_t *others, size_t count);

/* Reads the process's memory without stopping it. Sets errno. */
bool proc_read_memory(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Reads up to the first page that cannot be read, and returns how much that was. */
size_t proc_read_some(pid_t tid, uint64_t address, void *bytes, size_t size);

/* False only if the process is there to be asked, and cannot read that address. */
bool proc_is_mapped(pid_t pid, uint64_t address);

/* A descriptor that is readable once the whole process has ended, or -1 and errno. */
int proc_open_pidfd(pid_t pid);

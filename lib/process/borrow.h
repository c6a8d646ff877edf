// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes system calls in a thread that ptrace holds. If utrace dies at any moment, the thread
 * closes the descriptor that it was lent, takes back its registers and signal mask, and goes on.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"
#include "binary/binary.h"

struct borrowed;

/* Whether the seccomp filters that utrace hands down to a program allow the calls. Ask once. */
bool borrow_check(struct error *err);

/*
 * The thread is at any stop but that of its vfork or exit. A signal that it is stopped with is
 * dropped, and a system call that it is about to make is made later. `options` are its ptrace
 * options, which it has again afterwards. Fails, with nothing changed, if a filter of its own might
 * punish the calls and cannot be suspended. The code is EAGAIN if it is worth trying again soon.
 */
bool borrow_begin(pid_t tid, long options, struct borrowed **out, struct error *err);

/* Leaves it stopped, to be resumed with no signal. If it was killed, it is still to be waited for.
 */
void borrow_end(struct borrowed *borrowed);

DEFINE_AUTO(struct borrowed *, borrow_end)

pid_t borrow_tid(const struct borrowed *borrowed);

/* Its /proc/PID/mem, open for writing until borrow_end(). */
int borrow_memory(const struct borrowed *borrowed);

/* The result, or minus the errno. */
long borrow_call(struct borrowed *borrowed, long number, const uint64_t args[6]);

/* These lend the thread one descriptor, until borrow_close(). They return it, or minus the errno.
 */
int borrow_open(struct borrowed *borrowed, const char *path);

/* A long name is cut short. */
int borrow_memfd(struct borrowed *borrowed, const char *name, unsigned flags);

/*
 * If the process then has as many as it may, its limit is one higher while the thread opens one.
 * Only for a process whose other threads are stopped, since one of them could take it.
 */
void borrow_allow_extra_descriptor(struct borrowed *borrowed);

/* A descriptor of utrace's own for the file that is lent, or -1 and errno. */
int borrow_reopen(const struct borrowed *borrowed, int flags);

void borrow_close(struct borrowed *borrowed);

uint64_t borrow_stack_pointer(const struct borrowed *borrowed);

/* Puts a string for the next call in the process, and returns its address; 0 if it is too long. */
uint64_t borrow_text(struct borrowed *borrowed, const char *text);

/* Detaches, and leaves the thread to make this call. If that returns, it goes on as it would have.
 */
bool borrow_let_go(struct borrowed *borrowed, long number, const uint64_t args[6]);

/* Where a thread is while it finishes a borrowing whose tracer has died. Empty without a vDSO. */
struct range borrow_routine_range(pid_t tid);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/stub_calls.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>

#include "arch/location.h"
#include "process/proc.h"
#include "process/seccomp.h"

#define ARG(n) (1u << (n))

static const struct filtered_call calls[] = {
	{ .number = SYS_gettid },
	{ SYS_clock_gettime, ARG(0), .args = { CLOCK_MONOTONIC } },
	{ SYS_futex, ARG(1), .args = { 0, FUTEX_WAIT } },
	{ SYS_futex, ARG(1), .args = { 0, FUTEX_WAKE } },
	{ SYS_tkill, ARG(1), .args = { 0, SIGURG } },
	{ SYS_prctl, ARG(0), { PR_GET_NAME }, .may_be_denied = true },
	{ .number = SYS_process_vm_readv, .may_be_denied = true },
};

bool stub_calls_are_allowed(pid_t tid, bool are_allowed_here)
{
	AUTO(seccomp_query_free) struct seccomp_query query = { calls, .count = COUNT_OF(calls) };

	return seccomp_query_thread(&query, tid) || (are_allowed_here && seccomp_is_inherited(tid));
}

bool stub_calls_check_process(const frozen_vector *threads, bool are_allowed_here,
			      bool *are_allowed, struct error *err)
{
	AUTO(seccomp_query_free) struct seccomp_query query = { calls, .count = COUNT_OF(calls) };

	*are_allowed = true;
	vector_each(thread, threads) {
		pid_t tid = thread->tid;

		if (!thread->stop || seccomp_query_thread(&query, tid) ||
		    proc_status_number(tid, "Seccomp") <= 0)
			continue;
		if (!seccomp_check_foreign(tid, err))
			return false;
		*are_allowed &= are_allowed_here && seccomp_is_inherited(tid);
	}
	return true;
}

static bool make_calls(void)
{
	uint32_t word = 1, copy = 0;
	struct timespec now;
	char comm[COMM_SIZE];

	return syscall(SYS_gettid) > 0 && syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now) == 0 &&
	       syscall(SYS_tkill, gettid(), 0) == 0 && prctl(PR_GET_NAME, comm) == 0 &&
	       syscall(SYS_futex, &word, FUTEX_WAKE, 1) == 0 &&
	       proc_read_memory(getpid(), (uintptr_t)&word, &copy, sizeof(copy));
}

bool stub_calls_are_allowed_here(void)
{
	return seccomp_allows(make_calls);
}

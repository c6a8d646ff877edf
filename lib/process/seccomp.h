// SPDX-License-Identifier: GPL-2.0-or-later
/* Whether a seccomp filter stands in the way of system calls that utrace has a thread make. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "process/seccomp_filter.h"

/*
 * Whether the thread has no filter but those that utrace itself is under. It descends from utrace,
 * or from a thread that has passed seccomp_check_foreign().
 */
bool seccomp_is_inherited(pid_t tid);

/*
 * For a thread of a process that utrace did not start. Fails if it has
 * filters that seccomp_is_inherited() would mistake for utrace's.
 */
bool seccomp_check_foreign(pid_t tid, struct error *err);

/* Whether utrace could make calls in a thread whatever filter it had. */
bool seccomp_can_suspend(void);

/* Whether `calls` returns true under utrace's own filters. If there are any, a child tries it. */
bool seccomp_allows(bool (*calls)(void));

/* A question for the filters of any number of threads. Begin with the last two fields zeroed. */
struct seccomp_query {
	const struct filtered_call *calls;
	size_t count;
	struct buffer passed;	/* the filters of the last thread that may make them */
	bool are_filters_given; /* the kernel is known to tell */
};

/*
 * Whether the filters of a thread that ptrace has stopped, if it has any, surely allow the calls.
 * Only root can read them, and only while it has none itself. Strict mode is no filter.
 */
bool seccomp_query_thread(struct seccomp_query *query, pid_t tid);

void seccomp_query_free(struct seccomp_query *query);

#define seccomp_query_free_by_scope seccomp_query_free

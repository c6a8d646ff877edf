// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/seccomp.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/file.h"
#include "process/proc.h"

/* Filters are never removed, so a descendant that has as many as utrace has the same ones. */
bool seccomp_is_inherited(pid_t tid)
{
	long mode = proc_status_number(tid, "Seccomp");

	if (mode <= 0)
		return true;

	long count = proc_status_number(tid, "Seccomp_filters");

	return count > 0 && count == proc_status_number(getpid(), "Seccomp_filters");
}

/* The furthest ancestor that has as many filters. They are its filters, then. */
static pid_t origin_of_filters(pid_t tid)
{
	long count = proc_status_number(tid, "Seccomp_filters");
	pid_t origin = tid;

	for (pid_t next = (pid_t)proc_status_number(tid, "Tgid");
	     next > 0 && proc_status_number(next, "Seccomp_filters") == count;
	     next = (pid_t)proc_status_number(next, "PPid"))
		origin = next;
	return origin;
}

/* A container's runtime gives the same filters to every process that it starts in there. */
static bool is_from_runtime(pid_t origin)
{
	return proc_is_in_pid_namespace() && proc_status_number(origin, "PPid") == 0;
}

bool seccomp_check_foreign(pid_t tid, struct error *err)
{
	if (proc_status_number(tid, "Seccomp") <= 0 || !seccomp_is_inherited(tid))
		return true;

	pid_t theirs = origin_of_filters(tid), ours = origin_of_filters(getpid());

	return theirs == ours || (is_from_runtime(theirs) && is_from_runtime(ours)) ||
	       fail(err,
		    "it has a seccomp filter, which utrace cannot read while under one itself");
}

bool seccomp_can_suspend(void)
{
	AUTO(free) char *users = file_read("/proc/self/uid_map");
	bool is_hosts_root = geteuid() == 0 && (!users || strstr(users, " 4294967295\n"));

	return is_hosts_root && proc_status_number(getpid(), "Seccomp") <= 0;
}

bool seccomp_allows(bool (*calls)(void))
{
	if (proc_status_number(getpid(), "Seccomp") <= 0)
		return true;

	pid_t child = fork();
	int status = 1;

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		_exit(!calls());
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	return status == 0;
}

/* Both come with CONFIG_CHECKPOINT_RESTORE. Without it every thread seems to have none. */
static bool kernel_gives_filters(struct seccomp_query *query)
{
	if (!query->are_filters_given)
		query->are_filters_given = access("/proc/sys/kernel/ns_last_pid", F_OK) == 0;
	return query->are_filters_given;
}

/* Each follows a word with its length. */
static bool read_filters(struct seccomp_query *query, pid_t tid, struct buffer *out)
{
	for (long index = 0;; index++) {
		long count = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, NULL);

		if (count <= 0)
			return index ? errno == ENOENT
				     : errno == EINVAL && kernel_gives_filters(query);

		/* Another thread may add a filter meanwhile, so there is room for any. */
		char *room =
			buffer_room(out, sizeof(count) + BPF_MAXINSNS * sizeof(struct sock_filter));

		memcpy(room, &count, sizeof(count));
		if (ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, room + sizeof(count)) != count)
			return false;
		out->length += sizeof(count) + count * sizeof(struct sock_filter);
	}
}

static bool filters_allow(const struct buffer *filters, const struct filtered_call *call)
{
	long count;

	for (size_t at = 0; at < filters->length; at += count * sizeof(struct sock_filter)) {
		memcpy(&count, filters->bytes + at, sizeof(count));
		at += sizeof(count);
		if (!seccomp_filter_allows((const void *)(filters->bytes + at), count, call))
			return false;
	}
	return true;
}

bool seccomp_query_thread(struct seccomp_query *query, pid_t tid)
{
	AUTO(buffer_free) struct buffer filters = { 0 };

	if (!read_filters(query, tid, &filters))
		return false;
	if (!filters.length || (filters.length == query->passed.length &&
				memcmp(filters.bytes, query->passed.bytes, filters.length) == 0))
		return true;
	for (size_t i = 0; i < query->count; i++) {
		if (!filters_allow(&filters, &query->calls[i]))
			return false;
	}
	query->passed.length = 0;
	buffer_add(&query->passed, filters.bytes, filters.length);
	return true;
}

void seccomp_query_free(struct seccomp_query *query)
{
	buffer_free(&query->passed);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/freeze.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "arch/restart.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "process/interrupted_call.h"
#include "process/proc.h"
#include "process/stop.h"

enum {
	FIRST_PAUSE_US = 20,
	MAX_PAUSE_US = 5000,
};

#define PATIENCE_NS (2 * SECOND)

/* These block only until a vfork child has gone, and cannot be interrupted. */
static bool is_vfork(const struct blocked_call *call)
{
#ifdef SYS_vfork
	if (call->number == SYS_vfork)
		return true;
#endif
	return call->number == SYS_clone || call->number == SYS_clone3;
}

static bool try_later(struct error *err, pid_t pid, const char *reason)
{
	error_set(err, EAGAIN, "cannot stop process %d: %s", pid, reason);
	return false;
}

/* The other threads of a vfork child's parent run in its memory. */
static bool shares_memory_with_threads(pid_t pid)
{
	pid_t parent = (pid_t)proc_status_number(pid, "PPid");

	return parent != getpid() && proc_status_number(parent, "Threads") > 1 &&
	       proc_shares_memory(pid, &parent, 1);
}

/* The kernel itself restarts these after a stop, where most others fail with EINTR. */
static bool sleeps_safely(const struct blocked_call *call)
{
	switch (call->number) {
#ifdef SYS_poll
	case SYS_poll:
	case SYS_select:
	case SYS_pause:
#endif
	case SYS_futex:
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
	case SYS_restart_syscall:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_wait4:
	case SYS_waitid:
		return true;
	default:
		return false;
	}
}

/* What is known of the threads before any is stopped. */
struct thread_survey {
	struct map safe;    /* sleeping safely */
	struct map parents; /* of processes, whose SIGCHLD goes by them */
};

static void thread_survey_free(struct thread_survey *survey)
{
	map_free(&survey->safe);
	map_free(&survey->parents);
}

#define thread_survey_free_by_scope thread_survey_free

static bool has_children(pid_t pid, pid_t tid)
{
	AUTO(free) char *children = file_read("/proc/%d/task/%d/children", pid, tid);

	return children && *children;
}

/* A thread that is stopped has left its call, though /proc still shows it. */
static bool must_be_waited_for(pid_t tid, const struct blocked_call *call)
{
	return (is_vfork(call) || (blocked_call_is_transfer(tid, call) &&
				   !interrupted_call_can_continue(tid, call))) &&
	       !stop_current(tid) && proc_state(tid) != 'T';
}

static bool check_moment(pid_t pid, struct thread_survey *survey, struct error *err)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	if (shares_memory_with_threads(pid))
		return try_later(err, pid, "it shares its parent's memory");
	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		struct blocked_call call = blocked_call_of(*tid);

		if (must_be_waited_for(*tid, &call))
			return try_later(err, pid, "it is in the middle of a transfer or a vfork");
		if (sleeps_safely(&call))
			map_add(&survey->safe, *tid);
		if (has_children(pid, *tid))
			map_add(&survey->parents, *tid);
	}
	return true;
}

static bool interrupt(pid_t pid, struct frozen_thread *thread, struct error *err)
{
	pid_t tid = thread->tid;

	if (stop_current(tid))
		return true;
	if (!arch_restarts_at_signal)
		thread->call = blocked_call_of(tid);
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0)
		return true;
	thread->is_seized = ptrace(PTRACE_SEIZE, tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0;

	int seize_errno = errno;

	/* It may have become ours since, as a new thread does. */
	if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0 || !proc_lives_on(tid))
		return true;
	if (proc_status_number(tid, "TracerPid") > 0)
		return try_later(err, pid, "it has another tracer");
	errno = seize_errno;
	return fail_errno(err, "cannot stop process %d", pid);
}

static pid_t forked_child(pid_t tid, int stop)
{
	unsigned long child = 0;

	if (stop >> 8 == PTRACE_EVENT_FORK || stop >> 8 == PTRACE_EVENT_CLONE)
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child);
	return child && proc_status_number((pid_t)child, "Tgid") == (long)child ? (pid_t)child : 0;
}

/* The stop is not consumed, so that the caller can still wait for it if this comes to nothing. */
static bool await_stop(struct frozen_thread *thread, uint64_t deadline_ns)
{
	for (unsigned pause_us = FIRST_PAUSE_US;; pause_us = MIN(2 * pause_us, MAX_PAUSE_US)) {
		int current = stop_current(thread->tid), unreported = stop_peek(thread->tid);

		thread->stop = unreported ?: current;
		thread->signal = unreported < NSIG ? unreported : 0;
		thread->child = forked_child(thread->tid, unreported);
		if (thread->stop || !proc_is_alive(thread->tid))
			return true;
		if (clock_now_ns() > deadline_ns)
			return false;
		usleep(pause_us);
	}
}

/* Stops these threads, from the last to the first, and waits for them. */
static bool freeze_listed(pid_t pid, const frozen_vector *threads, frozen_vector *out,
			  struct error *err)
{
	size_t first = out->count;
	bool is_going_well = true;

	for (size_t i = threads->count; i-- && is_going_well;) {
		struct frozen_thread thread = threads->items[i];

		if ((is_going_well = interrupt(pid, &thread, err)))
			vector_push(out, thread);
	}

	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	for (size_t i = first; i < out->count; i++) {
		struct frozen_thread *thread = &out->items[i];

		if (!await_stop(thread, deadline_ns))
			is_going_well = try_later(err, pid, "one of its threads does not stop");
		else if (thread->stop >> 8 == PTRACE_EVENT_VFORK)
			is_going_well = try_later(err, pid, "it is in the middle of a vfork");
		if (!thread->stop)
			continue;
		blocked_call_restart(thread->tid, thread->stop, &thread->call);
		interrupted_call_continue_transfer(thread->tid, thread->stop);
	}
	return is_going_well;
}

static bool may_see_eintr(pid_t tid, const struct map *safe)
{
	if (map_get(safe, tid))
		return false;

	struct blocked_call call = blocked_call_of(tid);

	return call.number >= 0 && !sleeps_safely(&call);
}

/*
 * Adds the threads that are not in `seen`. While the first thread has a tracer, a signal that the
 * process ignores wakes some thread, and so does the end of a child while its parent has one. So
 * those are seized last and let go first. Any thread may have just become a parent, so the ones
 * that would see EINTR are seized first and let go last.
 */
static bool freeze_new_threads(pid_t pid, const struct thread_survey *survey, struct map *seen,
			       frozen_vector *out, struct error *err)
{
	AUTO(vector_free) pid_vector threads = { 0 };
	AUTO(vector_free) frozen_vector listed = { 0 };
	AUTO(vector_free) frozen_vector fragile = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		if (!map_add(seen, *tid))
			continue;
		if (*tid == pid || map_get(&survey->parents, *tid))
			vector_insert(&listed, 0, { .tid = *tid });
		else if (may_see_eintr(*tid, &survey->safe))
			vector_push(&fragile, { .tid = *tid, .is_fragile = true });
		else
			vector_push(&listed, { .tid = *tid });
	}
	vector_each(thread, &fragile)
		vector_push(&listed, *thread);
	return freeze_listed(pid, &listed, out, err);
}

/* A listing can miss a thread while others end, but then their count gives it away. */
static bool has_all(pid_t pid, const frozen_vector *threads)
{
	long count = proc_status_number(pid, "Threads");

	vector_each(thread, threads)
		count -= thread->stop || proc_status_number(thread->tid, "Tgid") == pid;
	return count <= 0;
}

bool freeze_process(pid_t pid, frozen_vector *out, struct error *err)
{
	AUTO(thread_survey_free) struct thread_survey survey = { 0 };
	AUTO(map_free) struct map seen = { 0 };
	uint64_t deadline_ns = clock_now_ns() + 2 * PATIENCE_NS;
	size_t before;

	if (!check_moment(pid, &survey, err))
		return false;
	do {
		before = out->count;
		if (!freeze_new_threads(pid, &survey, &seen, out, err) ||
		    (clock_now_ns() > deadline_ns &&
		     !try_later(err, pid, "it keeps making threads"))) {
			freeze_undo(out);
			return false;
		}
	} while (out->count > before || !has_all(pid, out));
	return true;
}

pid_t freeze_lend_thread(frozen_vector *threads)
{
	vector_each(thread, threads) {
		if (thread->stop && !thread->signal && thread->stop >> 8 != PTRACE_EVENT_EXIT)
			return thread->tid;
	}
	vector_each(thread, threads) {
		if (!thread->signal)
			continue;
		thread->stop = stop_park(thread->tid, thread->signal);
		thread->signal = 0;
		return thread->stop ? thread->tid : 0;
	}
	return 0;
}

/* A dead thread stays its tracer's, and keeps its process's end from being reported. */
static void reap_unless_first(pid_t tid)
{
	if (proc_status_number(tid, "Tgid") != tid)
		waitpid(tid, NULL, __WALL);
}

static void detach(const struct frozen_thread *thread)
{
	if (!thread->stop) {
		if (!proc_is_alive(thread->tid))
			reap_unless_first(thread->tid);
		return;
	}
	/* Detaching wakes a thread as a signal does, which would interrupt the call that it begins.
	 */
	if (stop_is_before_call(thread->tid) && proc_status_number(thread->tid, "Seccomp") <= 0)
		stop_postpone_call(thread->tid);
	/* Until the stop of an exec is reported, the kernel may refuse all requests. */
	stop_consume(thread->tid);
	if (ptrace(PTRACE_DETACH, thread->tid, NULL, (long)thread->signal) != 0)
		reap_unless_first(thread->tid);
}

/* A fragile thread must not be on its own while an ignored signal can come by way of another. */
static void detach_all(const frozen_vector *threads, bool only_seized)
{
	for (int is_fragile = false; is_fragile <= true; is_fragile++) {
		for (size_t i = threads->count; i--;) {
			const struct frozen_thread *thread = &threads->items[i];

			if (thread->is_fragile == is_fragile && (thread->is_seized || !only_seized))
				detach(thread);
		}
	}
}

void freeze_let_go(const frozen_vector *threads)
{
	detach_all(threads, false);
}

void freeze_undo(const frozen_vector *threads)
{
	detach_all(threads, true);
}

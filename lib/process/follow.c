// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/follow.h"

#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "arch/restart.h"
#include "base/clock.h"
#include "process/stop.h"
#include "process/tracee.h"

enum {
	STOPS_PER_TURN = 256,
	STOPS_BETWEEN_ROUNDS = 16,
};

#define ORPHAN_NS SECOND

/* A thread at its first stop. */
struct newborn {
	int status;
	uint64_t seen_ns;
};

#define OPTIONS (PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC)

const long follow_options =
	OPTIONS | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

static sigset_t only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

static struct tracee *tracee_of(struct target *target, pid_t tid)
{
	struct tracee *tracee = map_get(&target->tracees, tid);

	if (!tracee) {
		tracee = NEW(struct tracee);
		tracee->call =
			(struct follow_event){ .kind = FOLLOW_OTHER,
					       .pid = (pid_t)proc_status_number(tid, "Tgid") };

		const struct tracee *leader = map_get(&target->tracees, tracee->call.pid);

		tracee->is_coasting = leader && leader->is_coasting;
		tracee->made.number = UINT64_MAX;
		map_put(&target->tracees, tid, tracee);
	}
	return tracee;
}

static void resume(struct target *target, pid_t tid, long signal)
{
	struct tracee *tracee = map_get(&target->tracees, tid);

	if (target->observer && tracee && !target->is_letting_go) {
		enum follow_pace pace = target->observer->resuming(target->observer, tid);

		tracee->is_coasting = pace == FOLLOW_COASTING && arch_restarts_at_signal;
		tracee->is_leaving |= pace == FOLLOW_DETACHED;
	}
	if (target->is_letting_go || (tracee && tracee->is_leaving)) {
		free(map_take(&target->tracees, tid));
		ptrace(PTRACE_DETACH, tid, NULL, signal);
	} else {
		ptrace(tracee && tracee->is_coasting ? PTRACE_CONT : PTRACE_SYSCALL, tid, NULL,
		       signal);
	}
}

static bool has_straddler(const struct target *target)
{
	map_each(slot, &target->tracees) {
		const struct tracee *tracee = slot->value;

		if (tracee->is_forking && tracee->straddles)
			return true;
	}
	return false;
}

/* A new child is seen at its own first stop or at its parent's, and has not run by either. */
static bool note_birth(struct target *target, pid_t tid, struct follow_event *out)
{
	if (map_get(&target->tracees, tid))
		return false;
	*out = (struct follow_event){ .kind = FOLLOW_BIRTH,
				      .pid = tracee_of(target, tid)->call.pid };
	if (out->pid <= 0)
		free(map_take(&target->tracees, tid));
	return out->pid > 0 && has_straddler(target);
}

static void list_tracees(const struct target *target, pid_t pid, pid_vector *out)
{
	map_each(slot, &target->tracees) {
		if (((struct tracee *)slot->value)->call.pid == pid)
			vector_push(out, (pid_t)slot->key);
	}
}

static void await_child(struct target *target, pid_t parent, pid_t child);

/* False if none of its threads was being followed. */
static bool let_process_go(struct target *target, pid_t pid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	list_tracees(target, pid, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		pid_t tid = threads.items[i];

		free(map_take(&target->tracees, tid));

		pid_t child = tracee_let_go(tid);

		if (!child || !target->observer)
			continue;
		await_child(target, tid, child);

		const struct tracee *born = map_get(&target->tracees, child);

		if (born && born->call.pid == pid)
			vector_push(&threads, child);
	}
	return threads.count;
}

static bool at_system_call(struct target *target, pid_t tid, struct follow_event *out)
{
	struct tracee *tracee = tracee_of(target, tid);
	bool was_interrupted = tracee->is_leaving && tracee->is_waiting;
	bool has_ended = tracee_note_call(&target->tracees, tid);

	if (has_ended && was_interrupted)
		arch_restart_call(tid);
	tracee->straddles = false;
	*out = tracee->call;
	if (target->observer) {
		struct system_call call = tracee->made;

		target->observer->at_call(target->observer, tid, &call);
		if (!map_get(&target->tracees, tid) || (has_ended && out->kind == FOLLOW_BUSY))
			return false;
	}
	if (has_ended || !tracee->wanted)
		return has_ended;
	*out = (struct follow_event){ .kind = FOLLOW_RELEASE, .pid = tracee->wanted };
	return let_process_go(target, out->pid);
}

/* Nothing tells that a coasting thread has begun a fork, so its next one is taken to straddle. */
static bool at_fork(struct target *target, pid_t tid, pid_t child, struct follow_event *out)
{
	struct tracee *parent = tracee_of(target, tid);
	bool is_late = note_birth(target, child, out);

	if (is_late || !parent->is_coasting || !parent->straddles)
		return is_late;
	parent->straddles = false;
	*out = (struct follow_event){ .kind = FOLLOW_BIRTH,
				      .pid = (pid_t)proc_status_number(child, "Tgid") };
	return out->pid > 0;
}

static bool handle_stop(struct target *target, pid_t tid, int status, struct follow_event *out);

static void announce(struct target *target, pid_t parent, pid_t tid, int status)
{
	struct follow_event unused;

	if (WIFSTOPPED(status) && target->observer)
		target->observer->born(target->observer, parent, tracee_of(target, tid)->call.pid,
				       tid);
	handle_stop(target, tid, status, &unused);
}

/* The child stops before its first instruction, so this does not wait long. */
static void await_child(struct target *target, pid_t parent, pid_t child)
{
	AUTO(free) struct newborn *newborn = map_take(&target->unannounced, child);
	int status = newborn ? newborn->status : 0;

	if (!map_get(&target->tracees, child) && (status || waitpid(child, &status, __WALL) > 0))
		announce(target, parent, child, status);
}

/*
 * A thread that is killed in the middle of a fork never tells of its child, and nothing
 * says whose child that was. It is given up on once no stop is left that could tell.
 */
static void announce_orphans(struct target *target)
{
	AUTO(vector_free) pid_vector orphans = { 0 };

	map_each(slot, &target->unannounced) {
		const struct newborn *newborn = slot->value;

		if (target->is_letting_go || !target->tracees.count ||
		    clock_now_ns() - newborn->seen_ns >= ORPHAN_NS)
			vector_push(&orphans, (pid_t)slot->key);
	}
	vector_each(tid, &orphans)
		await_child(target, 0, *tid);
}

void follow_note_end(struct target *target, pid_t tid, int status)
{
	free(map_take(&target->tracees, tid));
	free(map_take(&target->unannounced, tid));
	if (target->observer)
		target->observer->ended(target->observer, tid, status);
}

static bool at_event(struct target *target, pid_t tid, int event, struct follow_event *out)
{
	unsigned long other = tid; /* the child, or the id that it had before its exec */

	if (event != PTRACE_EVENT_STOP)
		ptrace(PTRACE_GETEVENTMSG, tid, NULL, &other);
	if (target->observer && event != PTRACE_EVENT_EXEC) {
		if (event == PTRACE_EVENT_STOP)
			arch_restart_call(tid);
		else
			await_child(target, tid, (pid_t)other);
		return false;
	}
	if (event == PTRACE_EVENT_STOP)
		return note_birth(target, tid, out);
	if (event != PTRACE_EVENT_EXEC)
		return at_fork(target, tid, (pid_t)other, out);
	free(map_take(&target->tracees, other));
	free(map_take(&target->tracees, tid));
	*out = (struct follow_event){ .kind = FOLLOW_EXEC,
				      .pid = tracee_of(target, tid)->call.pid,
				      .tid = tid };
	return true;
}

/* True if there is something to report, and the thread is left stopped. */
static bool handle_stop(struct target *target, pid_t tid, int status, struct follow_event *out)
{
	int event = status >> 16, signal = WSTOPSIG(status);

	if (!WIFSTOPPED(status)) {
		follow_note_end(target, tid, status);
		if (tid == target->program)
			target_note_end(target, status);
		return false;
	}
	if (target->observer && event == PTRACE_EVENT_STOP && !map_get(&target->tracees, tid)) {
		struct newborn *newborn = map_get(&target->unannounced, tid) ?: NEW(struct newborn);

		*newborn = (struct newborn){ status, clock_now_ns() };
		map_put(&target->unannounced, tid, newborn);
		return false;
	}

	bool is_group_stop = event == PTRACE_EVENT_STOP && signal != SIGTRAP;

	if (tid == target->program)
		target->is_suspended = is_group_stop;
	if (is_group_stop && !target->is_letting_go) {
		ptrace(PTRACE_LISTEN, tid, NULL, NULL);
		return false;
	}
	if (event ? at_event(target, tid, event, out)
		  : signal == SYSTEM_CALL_STOP && at_system_call(target, tid, out))
		return true;
	if (tracee_signal(status)) {
		const struct tracee *tracee = tracee_of(target, tid);

		tracee_note_signal(&target->tracees, tracee->call.pid, signal);
		/* Untraced, a signal that no handler takes would have interrupted nothing. */
		if (tracee->is_coasting)
			arch_restart_call(tid);
		if (target->observer)
			target->observer->signalled(target->observer, tid, signal);
	}
	resume(target, tid, tracee_signal(status));
	return false;
}

bool follow_step(struct target *target, struct follow_event *out)
{
	int status;

	ptrace(PTRACE_SETOPTIONS, target->program, NULL, (long)OPTIONS);
	resume(target, target->program, 0);
	while (target->program && waitpid(target->program, &status, 0) > 0) {
		if (handle_stop(target, target->program, status, out))
			return true;
	}
	return false;
}

bool follow_begin(struct target *target, bool follows_children, struct error *err)
{
	long options = follows_children ? follow_options : OPTIONS | PTRACE_O_TRACECLONE;
	struct epoll_event event = { .events = EPOLLIN };
	sigset_t child = only(SIGCHLD);

	sigprocmask(SIG_BLOCK, &child, NULL);
	target->stop_fd = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
	if (target->stop_fd < 0 ||
	    epoll_ctl(target->wake_fd, EPOLL_CTL_ADD, target->stop_fd, &event) != 0 ||
	    (target->program && ptrace(PTRACE_SETOPTIONS, target->program, NULL, options) != 0))
		return fail_errno(err, "cannot follow the program");
	target->is_held = false;
	target->is_following = true;
	if (!target->program)
		return true;
	tracee_of(target, target->program);
	resume(target, target->program, 0);
	return true;
}

static bool is_reported(enum follow_event_kind kind)
{
	return kind != FOLLOW_PROTECT && kind != FOLLOW_OTHER;
}

/* As waitpid(), without blocking. */
static pid_t wait_for(const struct target *target, pid_t tid, int *status)
{
	struct follow_observer *observer = target->observer;
	siginfo_t next = { 0 };

	if (observer && observer->ending) {
		if (waitid(tid < 0 ? P_ALL : P_PID, tid, &next,
			   WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
		    !next.si_pid)
			return 0;
		tid = next.si_pid;
		if (next.si_code != CLD_TRAPPED)
			observer->ending(observer, tid);
	}
	return waitpid(tid, status, WNOHANG | __WALL);
}

/*
 * The kernel reports the first stopped thread of a fixed list, so a few that stop again at once
 * would keep the rest stopped for good. Now and then each is asked by its id.
 */
static pid_t take_stop(struct target *target, int *status)
{
	if (!target->unasked.count && target->stops >= target->next_round) {
		map_each(slot, &target->tracees)
			vector_push(&target->unasked, (pid_t)slot->key);
		target->next_round = target->stops + target->unasked.count + STOPS_BETWEEN_ROUNDS;
	}
	while (target->unasked.count) {
		pid_t tid = target->unasked.items[--target->unasked.count];

		if (wait_for(target, tid, status) > 0)
			return tid;
	}
	return wait_for(target, -1, status);
}

bool follow_next(struct target *target, struct follow_event *out)
{
	struct signalfd_siginfo notice;
	int status;

	if (!target->is_following)
		return false;
	if (target->stopped)
		resume(target, target->stopped, 0);
	target->stopped = 0;
	while (read(target->stop_fd, &notice, sizeof(notice)) > 0)
		;
	for (int turn = 0; turn < STOPS_PER_TURN; turn++) {
		pid_t tid = take_stop(target, &status);

		if (tid <= 0) {
			announce_orphans(target);
			return false;
		}
		target->stops++;
		if (!handle_stop(target, tid, status, out))
			continue;
		if (is_reported(out->kind) && !target->is_letting_go) {
			target->stopped = tid;
			return true;
		}
		resume(target, tid, 0);
	}
	raise(SIGCHLD); /* to come back for the rest */
	return false;
}

void follow_list_processes(struct target *target, pid_vector *out)
{
	map_each(slot, &target->tracees) {
		struct tracee *tracee = slot->value;

		tracee->straddles = tracee->is_forking || tracee->is_coasting;
		vector_push(out, tracee->call.pid);
	}
}

void follow_let_go(struct target *target, pid_t pid)
{
	map_each(slot, &target->tracees) {
		struct tracee *tracee = slot->value;

		if (pid && tracee->call.pid != pid)
			continue;
		tracee->is_leaving = true;
		if (tracee->is_waiting)
			ptrace(PTRACE_INTERRUPT, (pid_t)slot->key, NULL, NULL);
	}
}

bool follow_coast(struct target *target, pid_t pid)
{
	map_each(slot, &target->tracees) {
		struct tracee *tracee = slot->value;

		tracee->is_coasting |= arch_restarts_at_signal && tracee->call.pid == pid;
	}
	return arch_restarts_at_signal;
}

bool follow_interrupt(struct target *target, pid_t pid, pid_t tid)
{
	if (!map_get(&target->tracees, tid)) {
		/* An id that is unheard of for a while may have become another process's. */
		if (proc_status_number(tid, "Tgid") != pid ||
		    ptrace(PTRACE_SEIZE, tid, NULL, follow_options) != 0)
			return false;
		tracee_of(target, tid);
	}
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	return true;
}

void follow_adopt(struct target *target, pid_t tid)
{
	tracee_of(target, tid);
	ptrace(PTRACE_SETOPTIONS, tid, NULL, follow_options);
	if (!stop_peek(tid))
		resume(target, tid, 0);
}

bool follow_has_process(const struct target *target, pid_t pid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	list_tracees(target, pid, &threads);
	return threads.count;
}

void follow_forget(struct target *target, pid_t pid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	list_tracees(target, pid, &threads);
	vector_each(tid, &threads) {
		free(map_take(&target->tracees, *tid));
		if (target->stopped == *tid)
			target->stopped = 0;
	}
}

void follow_end(struct target *target)
{
	sigset_t suspend = only(SIGTSTP);

	if (!target->is_following || target->is_letting_go)
		return;
	target->is_letting_go = true;
	announce_orphans(target);
	/* One that the program ignored is still waiting. */
	sigtimedwait(&suspend, NULL, &(struct timespec){ 0 });
}

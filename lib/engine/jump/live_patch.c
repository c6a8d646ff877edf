// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stub does what its window did, whichever pages are mapped. So the stubs come first, then the
 * threads are moved into them, and then come the pages: the process can go on after any step.
 */
#include "engine/jump/live_patch.h"

#include <errno.h>

#include "arch/restart.h"
#include "engine/jump/call_watch.h"
#include "engine/jump/family.h"
#include "engine/jump/live_check.h"
#include "engine/jump/patching.h"
#include "engine/jump/restore.h"
#include "engine/jump/stub_calls.h"
#include "engine/jump/switched_stacks.h"
#include "engine/jump/window_escape.h"
#include "process/stand_in.h"
#include "process/urgency.h"

#define PATIENCE_NS (3 * SECOND)
#define RETRY_EVERY_NS (2 * MILLISECOND)

enum {
	MAX_UNLUCKY_STOPS = 4
};

/* A frozen process. */
struct live_process {
	pid_t pid;
	bool switches_stacks;
	pid_t lent;
	frozen_vector threads;
	mapping_vector mappings; /* raw */
	resume_point_vector points;
};

struct live_attempt {
	struct jump_engine *jump;
	struct error *err;
	struct live_process process;
	bool is_stand_ins;
	bool is_over; /* it is not to be tried in another way */
	bool is_patched;
};

static void live_process_free(struct live_process *process)
{
	vector_free(&process->threads);
	maps_free(&process->mappings);
	vector_free(&process->points);
}

static bool may_try_again(const struct error *err, uint64_t deadline_ns)
{
	if (err->code != EAGAIN || clock_now_ns() >= deadline_ns)
		return false;
	usleep(RETRY_EVERY_NS / MICROSECOND);
	return true;
}

static bool clear_dead_runs(pid_t pid, uint64_t deadline_ns, struct error *err)
{
	enum restore_result result;

	do
		result = restore_clear_dead(pid, err);
	while (result == RESTORE_LATER && may_try_again(err, deadline_ns));
	return result == RESTORE_DONE ||
	       fail(err, "cannot take an earlier trace's patches out of %d: %s", pid, err->text);
}

/* The thread is lent first, since the signal that it may be given adds a frame. */
static bool freeze_and_look(struct live_process *process, struct error *err)
{
	live_process_free(process);
	if (!freeze_process(process->pid, &process->threads, err))
		return false;
	process->lent = freeze_lend_thread(&process->threads);
	if (!process->lent)
		return true;
	maps_read_raw(process->lent, &process->mappings);
	resume_points_list(&process->threads, &process->mappings, &process->points);
	if (process->switches_stacks)
		switched_stacks_search(process->lent, &process->mappings, &process->points);
	if (!resume_points_has_borrowed(&process->points, &process->mappings))
		return true;
	freeze_undo(&process->threads);
	error_set(err, EAGAIN, "process %d is finishing the calls of another tracer", process->pid);
	return false;
}

static bool patch_frozen(struct jump_engine *jump, struct live_process *process, struct error *err)
{
	AUTO(patching_free_staged) installation_vector staged = { 0 };
	bool are_calls_allowed;

	if (!process->lent)
		return fail(err, "it has ended");
	if (!stub_calls_check_process(&process->threads, jump->may_make_calls, &are_calls_allowed,
				      err))
		return false;
	family_attach(jump, process->pid, &process->threads);

	struct patched_thread *thread = map_get(&jump->threads, process->lent);

	thread->process->space->is_sandboxed = !are_calls_allowed;
	return patching_stage(jump, thread, &staged, err) &&
	       window_escape_all(process->lent, &process->mappings, &process->points, &staged,
				 err) &&
	       patching_commit(thread, &staged, err);
}

/* False too if it has to be left to utrace itself. */
static bool freeze_patiently(struct live_attempt *attempt)
{
	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	struct live_process *process = &attempt->process;

	for (int unlucky = 0; unlucky < MAX_UNLUCKY_STOPS;) {
		if (!freeze_and_look(process, attempt->err)) {
			if (may_try_again(attempt->err, deadline_ns))
				continue;
			/* Yama may let utrace be its tracer as its ancestor. */
			attempt->is_over = attempt->err->code != EPERM;
			return false;
		}
		if (!attempt->is_stand_ins || !call_watch_may_keep(&process->threads))
			return attempt->is_over = true;
		freeze_undo(&process->threads);
		usleep(RETRY_EVERY_NS / MICROSECOND << unlucky++);
	}
	return false;
}

static void attach(void *context)
{
	AUTO(urgency_end) struct urgency urgency = urgency_begin();
	struct live_attempt *attempt = context;
	struct live_process *process = &attempt->process;

	if (!freeze_patiently(attempt))
		return;
	attempt->is_patched =
		patch_frozen(attempt->jump, process, attempt->err) ||
		fail(attempt->err, "cannot attach to %d: %s", process->pid, attempt->err->text);
	if (attempt->is_patched && !attempt->is_stand_ins)
		call_watch_thaw(attempt->jump, &process->threads);
	else
		freeze_let_go(&process->threads);
}

/*
 * A thread whose tracer dies just after stopping it can see EINTR, so the tracer is a stand-in. But
 * that cannot hand a thread over to utrace, and on arm64 any that sleeps looks as if it might need
 * that.
 */
static bool attach_safely(struct live_attempt *attempt)
{
	attempt->is_stand_ins = arch_restarts_at_signal;
	if (attempt->is_stand_ins && stand_in_run(attach, attempt) == STAND_IN_KILLED)
		return fail(attempt->err, "cannot attach to %d: utrace's helper has been killed",
			    attempt->process.pid);
	if (attempt->is_patched)
		call_watch_take_over(attempt->jump, &attempt->process.threads);
	attempt->is_stand_ins = false;
	if (!attempt->is_over)
		attach(attempt);
	return attempt->is_patched;
}

bool live_patch_process(struct jump_engine *jump, pid_t pid, struct error *err)
{
	struct live_attempt attempt = {
		jump, err, .process = { pid, .switches_stacks = switched_stacks_are_likely(pid) }
	};

	patching_prepare(jump, pid);
	if (!clear_dead_runs(pid, clock_now_ns() + PATIENCE_NS, err))
		return false;
	if (!live_check_process(pid, err) || !ring_set_prepare(&jump->rings, err))
		return fail(err, "cannot attach to %d: %s", pid, err->text);

	bool is_patched = attach_safely(&attempt);

	live_process_free(&attempt.process);
	return is_patched;
}

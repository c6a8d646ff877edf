// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A stub does what its window did, whichever pages are mapped. So the stubs come first, then the
 * threads are moved into them, and then come the pages: the process can go on after any step.
 */
#include "engine/jump/live_patch.h"

#include <errno.h>

#include "engine/jump/call_watch.h"
#include "engine/jump/family.h"
#include "engine/jump/live_check.h"
#include "engine/jump/patching.h"
#include "engine/jump/restore.h"
#include "engine/jump/stub_calls.h"
#include "engine/jump/window_escape.h"
#include "process/urgency.h"

#define PATIENCE_NS (3 * SECOND)
#define RETRY_EVERY_NS (2 * MILLISECOND)

/* A frozen process. */
struct live_process {
	pid_t pid;
	pid_t lent;
	frozen_vector threads;
	mapping_vector mappings; /* raw */
	resume_point_vector points;
};

static void live_process_free(struct live_process *process)
{
	vector_free(&process->threads);
	maps_free(&process->mappings);
	vector_free(&process->points);
}

#define live_process_free_by_scope live_process_free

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

bool live_patch_process(struct jump_engine *jump, pid_t pid, struct error *err)
{
	AUTO(live_process_free) struct live_process process = { .pid = pid };

	patching_prepare(jump, pid);
	if (!clear_dead_runs(pid, clock_now_ns() + PATIENCE_NS, err))
		return false;
	if (!live_check_process(pid, err))
		return fail(err, "cannot attach to %d: %s", pid, err->text);

	AUTO(urgency_end) struct urgency urgency = urgency_begin();

	for (uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;
	     !freeze_and_look(&process, err);) {
		if (!may_try_again(err, deadline_ns))
			return false;
	}
	if (!patch_frozen(jump, &process, err)) {
		freeze_let_go(&process.threads);
		return fail(err, "cannot attach to %d: %s", pid, err->text);
	}
	call_watch_thaw(jump, &process.threads);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/trimming.h"

#include <errno.h>

#include "engine/jump/code_editor.h"
#include "engine/jump/forked_child.h"
#include "process/freeze.h"
#include "process/proc.h"
#include "process/stand_in.h"
#include "process/stop.h"
#include "process/urgency.h"

#define RETRY_EVERY_NS (50 * MILLISECOND)
#define PATIENCE_NS (2 * SECOND)

/* The borrowing of a thread that is followed would swallow any stop but that of an interruption. */
static bool can_lend(const struct frozen_thread *thread)
{
	return stop_is_parked(thread->stop) &&
	       (thread->is_seized || (thread->stop & 0xff) == SIGTRAP);
}

/* One that is stopped, or NULL. */
static const struct frozen_thread *choose_thread(const frozen_vector *threads)
{
	const struct frozen_thread *chosen = NULL;

	vector_each(thread, threads) {
		if (chosen ? can_lend(thread) && (!can_lend(chosen) || thread->is_seized)
			   : thread->stop)
			chosen = thread;
	}
	return chosen;
}

static bool trim_frozen(struct jump_engine *jump, struct space *space, const frozen_vector *threads,
			struct error *err)
{
	const struct frozen_thread *chosen = choose_thread(threads);
	struct code_editor editor;

	if (!chosen)
		return true;
	vector_each(thread, threads) {
		/* The child has the old code, and would be taken to have what its parent has. */
		if (thread->child) {
			error_set(err, EAGAIN, "it is in the middle of a fork");
			return false;
		}
	}
	forked_child_take_in_any(jump, space, threads);

	bool is_done = code_editor_open(&editor, threads, chosen->tid, jump->run_id, err);

	editor.may_borrow = can_lend(chosen);
	vector_each(placed, &space->files) {
		if (is_done && placed_file_is_behind(placed))
			is_done = code_editor_update(
				&editor, placed, map_get(&jump->files, (uintptr_t)placed->binary),
				err);
	}

	bool was_borrowed = editor.borrowed;

	code_editor_close(&editor);
	if (was_borrowed && !chosen->is_seized)
		follow_adopt(jump->engine.options.target, chosen->tid);
	return is_done;
}

/* The threads that utrace follows go on once their stops have been waited for. */
static bool trim_space(struct jump_engine *jump, struct space *space, struct error *err)
{
	AUTO(vector_free) frozen_vector threads = { 0 };
	AUTO(urgency_end) struct urgency urgency = urgency_begin();
	bool is_frozen = true;

	map_each(slot, &jump->processes) {
		const struct patched_process *process = slot->value;
		AUTO(vector_free) frozen_vector more = { 0 };

		if (process->space != space || !is_frozen ||
		    !(is_frozen = freeze_process(process->pid, &more, err)))
			continue;
		vector_each(thread, &more)
			vector_push(&threads, *thread);
	}

	bool is_done = is_frozen && trim_frozen(jump, space, &threads, err);

	freeze_undo(&threads);
	return is_done;
}

struct trim_attempt {
	struct jump_engine *jump;
	struct space *space;
	struct error *err;
	bool is_done;
};

static void attempt_trim(void *context)
{
	struct trim_attempt *attempt = context;

	attempt->is_done = trim_space(attempt->jump, attempt->space, attempt->err);
}

/*
 * A thread whose tracer dies just after stopping it can see EINTR, so the tracer is a stand-in. But
 * that cannot stop utrace's own tracees, and Yama may forbid it all others.
 */
static bool trim_safely(struct jump_engine *jump, struct space *space, struct error *err)
{
	struct trim_attempt attempt = { jump, space, .err = err };
	enum stand_in_result result = STAND_IN_UNAVAILABLE;

	if (jump_is_attached(jump) && !jump->engine.options.target->tracees.count)
		result = stand_in_run(attempt_trim, &attempt);
	if (result == STAND_IN_KILLED)
		return fail(err, "utrace's helper has been killed");
	if (result == STAND_IN_DONE && (attempt.is_done || err->code != EPERM))
		return attempt.is_done;
	return trim_space(jump, space, err);
}

static bool is_behind(const struct space *space)
{
	vector_each(placed, &space->files) {
		if (placed_file_is_behind(placed))
			return true;
	}
	return false;
}

/* False if it is to be tried again. */
static bool trim_process(struct jump_engine *jump, struct patched_process *process)
{
	struct space *space = process->space;
	struct error err;

	if (process->is_restored || space->is_untrimmable || !is_behind(space) ||
	    trim_safely(jump, space, &err) || !proc_live_thread(process->pid))
		return true;
	space->is_untrimmable = err.code != EAGAIN;
	if (!process->has_warned_of_trimming &&
	    (space->is_untrimmable || clock_now_ns() - jump->trimming_ns >= PATIENCE_NS)) {
		process->has_warned_of_trimming = true;
		jump_report(jump, REPORT_WARNING,
			    "process %d keeps the patches of what is no longer traced%s: %s",
			    process->pid, space->is_untrimmable ? "" : ", for now", err.text);
	}
	return space->is_untrimmable;
}

void trimming_go_on(struct jump_engine *jump)
{
	AUTO(vector_free) pid_vector pids = { 0 };
	bool is_done = true;

	if (!jump->trimming_ns || clock_now_ns() < jump->next_trim_ns)
		return;
	map_each(slot, &jump->processes)
		vector_push(&pids, (pid_t)slot->key);
	vector_each(pid, &pids) {
		struct patched_process *process = map_get(&jump->processes, *pid);

		is_done &= !process || trim_process(jump, process);
	}
	jump->next_trim_ns = clock_now_ns() + RETRY_EVERY_NS;
	/* A child that has been taken in meanwhile is still to do. */
	if (is_done && jump->processes.count == pids.count)
		jump->trimming_ns = 0;
}

void trimming_begin(struct jump_engine *jump)
{
	map_each(slot, &jump->files)
		file_stubs_drop_refused(slot->value);
	jump->trimming_ns = clock_now_ns();
	jump->next_trim_ns = 0;
	trimming_go_on(jump);
}

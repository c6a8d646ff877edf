// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/detach.h"

#include <errno.h>

#include "base/file.h"
#include "engine/jump/restore.h"

#define LINGER_EVERY_NS (100 * MILLISECOND)
#define RETRY_EVERY_NS (2 * MILLISECOND)
#define PATIENCE_NS SECOND

/* Such a process looks as if it had no patches. */
static bool is_out_of_reach(pid_t pid)
{
	AUTO(free) char *maps = geteuid() == 0 ? NULL : file_read("/proc/%d/maps", pid);

	return geteuid() != 0 && !maps && errno == EACCES && proc_lives_on(pid);
}

static enum restore_result restore(struct jump_engine *jump, struct patched_process *process,
				   struct error *err)
{
	enum restore_result result = restore_process(process->pid, jump->run_id, err);

	if (result == RESTORE_LATER)
		return result;
	if (result == RESTORE_DONE && jump_is_attached(jump) && is_out_of_reach(process->pid)) {
		error_set(err, EACCES,
			  "it is no longer dumpable, or has another user (run as root)");
		result = RESTORE_FAILED;
	}
	/* The state may be unmapped, and its place the program's. */
	close_by_scope(&process->space->memory);
	follow_forget(jump->engine.options.target, process->pid);
	if (result == RESTORE_FAILED)
		jump_report(jump, REPORT_WARNING,
			    "process %d keeps its patches, which now do nothing: %s", process->pid,
			    err->text);
	process->is_restored = true;
	return result;
}

bool detach_process(struct jump_engine *jump, struct patched_process *process)
{
	struct error err;

	return restore(jump, process, &err) == RESTORE_DONE;
}

/* utrace ends with the trace, and the user expects the code to be back by then. */
static void insist(struct jump_engine *jump, struct patched_process *process, uint64_t deadline_ns)
{
	long tracer = proc_status_number(process->pid, "TracerPid");
	struct error err;

	if (tracer > 0 && tracer != getpid()) {
		jump_report(jump, REPORT_WARNING,
			    "process %d has another tracer (pid %ld), and keeps its patches, which "
			    "now do nothing, until that has left",
			    process->pid, tracer);
		return;
	}
	while (restore(jump, process, &err) == RESTORE_LATER) {
		if (clock_now_ns() >= deadline_ns) {
			jump_report(jump, REPORT_WARNING,
				    "process %d keeps its patches, which now do nothing, until "
				    "utrace-janitor can take them out: %s",
				    process->pid, err.text);
			return;
		}
		/* A vfork child that is held would keep its parent from stopping. */
		while (follow_next(jump->engine.options.target, &(struct follow_event){ 0 }))
			;
		usleep(RETRY_EVERY_NS / MICROSECOND);
	}
}

/* A child that is forked meanwhile has the patches, and is left to the janitor. */
void detach_all(struct jump_engine *jump)
{
	struct target *target = jump->engine.options.target;

	map_each(slot, &jump->processes) {
		struct patched_process *process = slot->value;

		if (process->is_restored || target->is_held)
			continue;
		jump->is_janitor_needed = true;
		close_by_scope(&process->space->memory);
		if (!detach_process(jump, process))
			follow_let_go(target, process->pid);
	}

	uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS;

	map_each(slot, &jump->processes) {
		struct patched_process *process = slot->value;

		if (jump_is_attached(jump) && !process->is_restored)
			insist(jump, process, deadline_ns);
	}
}

bool detach_linger(struct jump_engine *jump)
{
	bool is_due = clock_now_ns() >= jump->next_look_ns, has_any = false;

	map_each(slot, &jump->processes) {
		struct patched_process *process = slot->value;

		/* The janitor cannot stop one that utrace still holds, and gets the others. */
		if (process->is_restored ||
		    !follow_has_process(jump->engine.options.target, process->pid))
			continue;
		has_any = true;
		if (is_due)
			detach_process(jump, process);
	}
	if (is_due)
		jump->next_look_ns = clock_now_ns() + LINGER_EVERY_NS;
	return has_any;
}

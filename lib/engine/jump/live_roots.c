// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/live_roots.h"

#include <errno.h>

#include "engine/jump/call_watch.h"
#include "engine/jump/live_patch.h"
#include "engine/jump/restore.h"
#include "process/attach.h"

/* A process tells of its children once it is patched. Until then they have to be looked for. */
enum {
	MAX_SEARCHES = 8
};

static bool attach_root(struct jump_engine *jump, struct root root, struct error *err)
{
	/* A process that was patched before it has made it, and is waiting to tell of it. */
	if (root.is_found && restore_is_touched(root.pid, jump->run_id))
		return true;
	if (live_patch_process(jump, root.pid, err)) {
		call_watch_warn_if_blind(jump, map_get(&jump->processes, root.pid));
		return true;
	}
	if (err->code == EPERM && geteuid() != 0)
		error_set(err, EPERM, "%s (run as root, or see kernel.yama.ptrace_scope)",
			  err->text);
	if (!root.is_found)
		return false;
	if (!proc_is_ending(root.pid))
		jump_report(jump, REPORT_WARNING, "process %d is left out: %s", root.pid,
			    err->text);
	return true;
}

bool live_roots_attach(struct jump_engine *jump, struct error *err)
{
	struct target *target = jump->engine.options.target;
	size_t next = 0;

	ring_set_pause(&jump->rings, true);
	for (int search = 0; search < MAX_SEARCHES && next < target->roots.count; search++) {
		for (; next < target->roots.count; next++) {
			if (!attach_root(jump, target->roots.items[next], err))
				return false;
		}
		if (search + 1 < MAX_SEARCHES)
			attach_newcomers(target);
	}
	map_each(slot, &jump->processes) {
		if (((const struct patched_process *)slot->value)->is_patched)
			return true;
	}
	return fail(err, "no process could be attached to");
}

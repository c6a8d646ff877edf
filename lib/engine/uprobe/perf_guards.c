// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_guards.h"

#include "engine/uprobe/perf_cpu.h"

struct guard {
	int fd;
	uint64_t since_ns;
};

void guards_add(struct guards *guards, pid_t tid, uint64_t now_ns)
{
	struct perf_event_attr attr = perf_base_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
	int fd = map_get(&guards->by_thread, tid) ? -1 : perf_open_event(&attr, tid, -1);

	if (fd < 0)
		return;

	struct guard *guard = NEW(struct guard);

	*guard = (struct guard){ fd, now_ns };
	map_put(&guards->by_thread, tid, guard);
}

static void guard_free(struct guard *guard)
{
	if (guard)
		close(guard->fd);
	free(guard);
}

void guards_note(struct guards *guards, const struct record *record, uint64_t now_ns,
		 struct reporter *reporter)
{
	if (record->kind == RECORD_END)
		guard_free(map_take(&guards->by_thread, record->tid));
	if (record->kind != RECORD_BIRTH)
		return;

	const struct guard *parent = map_get(&guards->by_thread, record->tid);

	guards_add(guards, record->birth.tid, now_ns);
	if (record->birth.pid == record->pid || guards->has_warned ||
	    (parent && parent->since_ns < record->time_ns))
		return;
	guards->has_warned = true;
	report(reporter, REPORT_WARNING,
	       "calls in process %d and its kin may be missing: before Linux 6.12 the perf ring is not exact "
	       "when a new process forks at once (--ring=ftrace is)",
	       record->birth.pid);
}

void guards_free(struct guards *guards)
{
	map_each(slot, &guards->by_thread)
		guard_free(slot->value);
	map_free(&guards->by_thread);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_census.h"

#include "base/clock.h"

#define CLONE_NS (200 * MICROSECOND) /* of a CPU's time, and generous */

enum {
	PAUSE_US = 500,
	MAX_PAUSES = 50,
	MAX_PASSES = 8, /* where threads never stop coming */
};

struct runner {
	pid_t tid;
	uint64_t run_ns;
};

bool census_take(struct map *threads, pid_t pid)
{
	AUTO(vector_free) pid_vector listed = { 0 };
	size_t before = threads->count;

	proc_list_threads(pid, &listed);
	vector_each(tid, &listed)
		map_add(threads, *tid);
	/* A listing stops short at a thread that ends just then. */
	return threads->count != before || proc_status_number(pid, "Threads") > (long)listed.count;
}

/* A thread that is asleep, stopped or gone is in no clone. */
static void wait_for_clones(const struct map *threads)
{
	AUTO(vector_free) VECTOR(struct runner) runners = { 0 };

	map_each(slot, threads) {
		pid_t tid = (pid_t)slot->key;

		if (proc_is_busy(tid))
			vector_push(&runners, { tid, proc_run_ns(tid) });
	}
	for (int pauses = 0; runners.count && pauses < MAX_PAUSES; pauses++) {
		usleep(PAUSE_US);
		while (runners.count) {
			const struct runner *last = vector_last(&runners);

			if (proc_is_busy(last->tid) &&
			    proc_run_ns(last->tid) < last->run_ns + CLONE_NS)
				break;
			runners.count--;
		}
	}
}

bool census_settle(struct map *threads, const struct map *processes, struct streams *streams,
		   struct error *err)
{
	bool has_changed = true;

	for (int pass = 0; has_changed && pass < MAX_PASSES; pass++) {
		has_changed = false;
		wait_for_clones(threads);
		map_each(slot, processes) {
			if (!census_take(threads, (pid_t)slot->key))
				continue;
			has_changed = true;
			if (!streams_attach_rest(streams, (pid_t)slot->key, err))
				return false;
		}
	}
	return true;
}

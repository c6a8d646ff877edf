// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/perf_hotplug.h"

#include "base/clock.h"
#include "engine/uprobe/cpus.h"

static bool use_cpu(struct ring *ring, struct perf_cpu *cpu, struct error *err)
{
	cpu->is_used = cpu->control || (perf_cpu_open(cpu, ring->options.buffer_size, err) &&
					ring_watch(ring, cpu->fd, err));
	if (!cpu->control)
		close_by_scope(&cpu->fd);
	return cpu->is_used;
}

/*
 * A CPU that is offline can be given a thread's events ahead, and then has no gap when it comes.
 * That is done for those that are plugged in, unless it would more than double the cost.
 */
bool perf_hotplug_open(struct ring *ring, struct streams *streams, struct error *err)
{
	size_t count = ring->merge.source_count;
	AUTO(close) int list = cpus_open_list("present");
	AUTO(free) bool *is_present = memory_zeroed(count * sizeof(bool));
	size_t present_count = 0;

	cpus_read_list(list, is_present, count);
	for (size_t i = 0; i < count; i++) {
		vector_push(&streams->cpus, { .number = (int)i, .fd = -1 });
		present_count += is_present[i];
	}

	bool takes_all = present_count <= 2 * cpus_count_online();

	vector_each(cpu, &streams->cpus) {
		if (((takes_all && is_present[cpu->number]) || perf_cpu_is_online(cpu->number)) &&
		    !use_cpu(ring, cpu, err))
			return false;
	}
	return true;
}

static bool attach_all(struct streams *streams, struct perf_cpu *cpu, const struct map *processes,
		       struct error *err)
{
	streams->has_duplicates = true;
	vector_each(stream, &streams->all) {
		map_each(slot, processes) {
			if ((*stream)->open_ns &&
			    !streams_attach(streams, *stream, (pid_t)slot->key, cpu, err))
				return false;
		}
	}
	return true;
}

void perf_hotplug_add(struct ring *ring, struct streams *streams, struct perf_cpu *cpu,
		      const struct map *processes)
{
	struct reporter *reporter = ring->options.probes->reporter;
	struct error err;

	if (!use_cpu(ring, cpu, &err) || !attach_all(streams, cpu, processes, &err)) {
		streams_leave_cpu(streams, cpu);
		report(reporter, REPORT_WARNING,
		       "calls on CPU %d, which came online, are missing: %s", cpu->number,
		       err.text);
		return;
	}
	cpu->is_new = true;
	cpu->last_ns = ring->looked_ns;
	cpu->live_ns = ring_now_ns(ring);
	report(reporter, REPORT_WARNING,
	       "CPU %d came online; any calls on it in its first %ju ms are missing", cpu->number,
	       (uintmax_t)((cpu->live_ns - cpu->last_ns) / MILLISECOND + 1));
}

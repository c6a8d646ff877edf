// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which CPUs the perf ring has buffers and events for, for this folder only. A virtual machine may
 * have room for a hundred that never come, and each would cost a buffer, and a descriptor for each
 * thread and event.
 */
#pragma once

#include "engine/uprobe/perf_streams.h"

/* Fills in `streams->cpus`, and opens the buffers that are needed at the start. */
bool perf_hotplug_open(struct ring *ring, struct streams *streams, struct error *err);

/* Gives the processes their events on a CPU that has come online, and warns of the gap. */
void perf_hotplug_add(struct ring *ring, struct streams *streams, struct perf_cpu *cpu,
		      const struct map *processes);

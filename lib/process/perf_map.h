// SPDX-License-Identifier: GPL-2.0-or-later
/* The generated code of one process, by the perf map that its JIT compiler keeps adding to. */
#pragma once

#include "base/reporter.h"
#include "trace/frame_table.h"
#include "unwind/unwind.h"

struct perf_map;

/* `exec_ns` is as in perf_map_file.h. The frames go in `frames`, and outlast the map. */
struct perf_map *perf_map_new(pid_t pid, uint64_t exec_ns, struct frame_table *frames,
			      struct reporter *reporter);

/* The file is read again if it was last read before `time_ns`, by CLOCK_MONOTONIC. */
bool perf_map_identify(struct perf_map *map, uint64_t address, uint64_t time_ns,
		       struct generated_code *out);

void perf_map_free(struct perf_map *map);

// SPDX-License-Identifier: GPL-2.0-or-later
/* One CPU's perf buffer, for this folder only. */
#pragma once

#include <linux/perf_event.h>

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct perf_cpu {
	int number;
	int fd; /* of an event that records nothing, and is there to own the buffer */
	struct perf_event_mmap_page *control;
	uint8_t *data;
	size_t size;
	uint64_t head; /* as last read */
	uint64_t tail;
	bool was_full; /* records may have been dropped since this was last cleared */
	uint8_t *scratch;

	/* For the ring's own use. */
	bool is_used;	  /* events are opened for it */
	bool is_new;	  /* it came online during the run, and that gap is yet to be marked */
	uint64_t live_ns; /* since when it has had all its events; no earlier sample counts */
	uint64_t last_ns;
	uint64_t lost_noted; /* in records of the buffer */
	uint64_t lost_shown;
	uint64_t lost_closed; /* by descriptors that are no longer open */
	bool is_in_gap;
	const struct perf_event_header *held; /* the record after the gap */
};

/* What all events that write to one buffer must agree on. */
struct perf_event_attr perf_base_attr(uint32_t type, uint64_t config);

int perf_open_event(const struct perf_event_attr *attr, pid_t tid, int cpu);

/* Asks perf, since the list in sysfs is a little ahead of it, and a container's may be made up. */
bool perf_cpu_is_online(int number);

/* Begin with `number` set, `fd` at -1 and the rest zeroed. It needs closing even if this fails. */
bool perf_cpu_open(struct perf_cpu *cpu, size_t size, struct error *err);
void perf_cpu_close(struct perf_cpu *cpu);

/* The next record, which lasts until the next call; or NULL. */
const struct perf_event_header *perf_cpu_read(struct perf_cpu *cpu);

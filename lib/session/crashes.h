// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports a traced process that a signal kills, with the call that it was in. */
#pragma once

#include "base/reporter.h"
#include "calls/calls.h"
#include "process/target.h"

struct crashes {
	const struct target *target;
	struct reporter *reporter;
	bool has_breakpoints; /* the sites are traps, so a SIGTRAP may be their doing */
	int signals_fd;
	struct map by_process;
	uint64_t next_look_ns;
	/* Of the death of a program that utrace started. */
	bool has_seen_program;
	bool has_reported_program;
};

void crashes_init(struct crashes *crashes, const struct target *target, bool has_breakpoints,
		  struct reporter *reporter);

/* Call it before the probes go in: the kernel tells of a death only as it happens. */
void crashes_listen(struct crashes *crashes);

/* Before the record goes to `calls`. */
void crashes_note(struct crashes *crashes, const struct calls *calls, const struct record *record);

/*
 * Reports those whose records have all been read. `now_ns` is the time by the records' clock, and
 * `read_ns` how far they have been read: UINT64_MAX for all.
 */
void crashes_report(struct crashes *crashes, struct calls *calls, uint64_t now_ns,
		    uint64_t read_ns);

/* Explains the death of a started program after the trace, if a probe may be to blame. */
void crashes_report_late(struct crashes *crashes);

void crashes_free(struct crashes *crashes);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's per-CPU buffers, as one stream of records about the traced threads. */
#pragma once

#include "engine/merge.h"
#include "engine/uprobe/probes.h"
#include "engine/uprobe/tracepoints.h"

#define EVERY_PROCESS (-1)

struct ring_options {
	struct probes *probes;
	struct tracepoints *tracepoints;
	size_t buffer_size; /* for each CPU; 0 for the default */
	bool wants_stacks;
	bool wants_comm;
	bool wants_switches; /* only the perf ring has them */
	bool wants_mappings; /* even without stacks; only the perf ring has them */
	uint64_t profile_hz;
	bool follows_children;
};

/* A suspension is a gap in the stream, and its ends are marked when the reading reaches them. */
enum suspension {
	SUSPENSION_NONE,
	SUSPENSION_STARTING,
	SUSPENSION_MARKED,
	SUSPENSION_ENDING,
};

struct ring {
	const struct ring_ops *ops;
	struct ring_options options;
	struct merge merge;
	pid_t own_pid;
	int wake_fd;		 /* readable when a buffer is filling up */
	int64_t clock_offset_ns; /* of utrace's time namespace, which records do not share */

	/* Set by `decode`: a second record, which comes next. */
	bool has_sequel;
	struct record sequel;

	/* A CPU's number is that of its source in the merge. */
	int online_fd;
	bool *is_online;    /* as the kind of ring has been told */
	uint64_t looked_ns; /* when it last polled for CPUs that have come online */

	enum suspension suspension;
	uint64_t suspended_ns; /* when the probes came out; 0 while they are in */
	struct record mark;    /* the end of the gap that is next, or was last */
};

/* Which events a descendant may not have inherited. */
enum missing_events {
	MISSING_NONE,
	MISSING_LATE,
	MISSING_ALL
};

struct ring_ops {
	/* Deleting an event that has been on clears the buffers of ftrace, but not those of perf.
	 */
	bool survives_deletion;
	/* Takes in a process, with the threads that it has and those that it will start. */
	bool (*follow)(struct ring *ring, pid_t pid, struct error *err);
	/* Takes note of a descendant, whose birth may not have been read yet. May be NULL. */
	bool (*adopt)(struct ring *ring, pid_t pid, enum missing_events missing, struct error *err);
	/* Plants an event's probes. On failure it is off, and the error has the kernel's code. */
	bool (*enable)(struct ring *ring, const struct probe_event *event, struct error *err);
	/*
	 * Before and after `enable`, where every thread must have the events when that is over,
	 * even one that was being born or whose birth is unread. Both may be NULL.
	 */
	void (*take_census)(struct ring *ring);
	bool (*reach_newcomers)(struct ring *ring, struct error *err);
	/*
	 * Takes one event's probes out of the target for good; nothing if it is off already. What
	 * it has recorded can still be read, so the event must stay defined. From Linux 6.12 this
	 * blocks for tens of milliseconds, however many probes it has, and no buffer is read
	 * meanwhile.
	 */
	void (*disable)(struct ring *ring, const struct probe_event *event);
	/* Begins to record, once the first events are on. */
	bool (*start)(struct ring *ring, struct error *err);
	/* See ring_suspend. Births, ends and execs are still recorded. */
	void (*suspend)(struct ring *ring);
	bool (*resume)(struct ring *ring, struct error *err);
	/* Takes all probes out of the target. What was recorded can still be read. */
	void (*stop)(struct ring *ring);
	/* A CPU has come or gone, or was there all along. False asks to be told again. */
	bool (*note_cpu)(struct ring *ring, int number, bool is_online);
	/* Gives back what is no longer needed, now that all is read up to this time. May be NULL.
	 */
	void (*tidy)(struct ring *ring, uint64_t read_ns);
	/* Decodes a raw record as it leaves the merge; one of --event stays raw. False drops it. */
	bool (*decode)(struct ring *ring, struct record *record);
	/* Whether any followed thread is alive. */
	bool (*has_threads)(struct ring *ring);
	/* All the records that were lost, whether or not a gap has shown them. */
	uint64_t (*count_lost)(struct ring *ring);
	void (*free)(struct ring *ring);
};

/*
 * For the kinds of ring: sets the fields above. `cpu_count` is how many the machine could have.
 * The ring needs closing even if it fails.
 */
bool ring_init(struct ring *ring, const struct ring_ops *ops, struct ring_options options,
	       size_t cpu_count, merge_read_fn *read, struct error *err);
bool ring_watch(struct ring *ring, int fd, struct error *err);

void ring_close(struct ring *ring);

DEFINE_AUTO(struct ring *, ring_close)

uint64_t ring_now_ns(const struct ring *ring);

/* Takes in the CPUs that have come online. Call it before each merge_refill while tracing. */
void ring_update_cpus(struct ring *ring);

/* Takes the probes out of the target for a while, at the cost of `disable` for each event. */
void ring_suspend(struct ring *ring);

/* Whether the reading has reached the gap. */
static inline bool ring_can_resume(const struct ring *ring)
{
	return ring->suspension == SUSPENSION_MARKED;
}

/* Read up to the present first, so that the ring knows which processes there are now. */
bool ring_resume(struct ring *ring, struct error *err);

/* As merge_next; call merge_refill first. */
struct record *ring_next(struct ring *ring, uint64_t until_ns);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Puts perf events on every thread of the target, for this folder only. An event is inherited by
 * the threads and children that come later, but needs a descriptor for each CPU and each thread
 * that is there already.
 */
#pragma once

#include "engine/uprobe/perf_cpu.h"
#include "engine/uprobe/ring.h"
#include "process/proc.h"

enum stream_kind {
	STREAM_LIFE,
	STREAM_PROBE,
	STREAM_TRACEPOINT,
	STREAM_TIMER
};

/* One event, on all threads. */
struct stream {
	enum stream_kind kind;
	struct perf_event_attr attr;
	char *filter; /* or NULL */
	uint64_t open_ns;
	bool is_late;	      /* it was opened while the target was being traced */
	bool is_suspended;    /* it is closed, and a copy is to be opened */
	struct map processes; /* that were given it, and did not inherit it -> when */
	struct map owners;    /* thread and CPU -> the id of the copy whose records are used */
	size_t descriptor_count;
};

struct descriptor {
	int fd;
	pid_t tid;
	struct perf_cpu *cpu;
	struct stream *stream;
	uint64_t id;
	uint64_t closed_ns; /* when it was first found closed; its records need it until they are
			       read */
};

struct streams {
	VECTOR(struct perf_cpu) cpus; /* by number */
	int lowest_fd;
	bool follows_children;
	VECTOR(struct stream *) all;
	VECTOR(struct descriptor *) descriptors;
	struct map by_id;
	size_t closed_count;   /* of the descriptors */
	size_t surveyed_count; /* how many were open after the last search for dead ones */
	bool has_duplicates;   /* some thread may have both inherited an event and been given it */
};

/* Takes a copy of the filter. */
struct stream *streams_add(struct streams *streams, enum stream_kind kind,
			   struct perf_event_attr attr, const char *filter);

/*
 * On one CPU, or with NULL on all that are used. A process that has ended is no failure. The error
 * has the kernel's code.
 */
bool streams_attach(struct streams *streams, struct stream *stream, pid_t pid, struct perf_cpu *cpu,
		    struct error *err);

/* Gives each open stream to those threads of the process that have at most inherited it. */
bool streams_attach_rest(struct streams *streams, pid_t pid, struct error *err);

/* Stops all recording at once, since closing takes a while. */
void streams_silence(struct streams *streams);

/* Closes its descriptors. It is not attached again. */
void streams_close(struct streams *streams, struct stream *stream);

/* Closes the descriptors of one CPU, and opens no more for it. */
void streams_leave_cpu(struct streams *streams, struct perf_cpu *cpu);

/*
 * Closes the descriptors whose threads have all ended. Frees those that were closed by `read_ns`,
 * up to which all records are read, and the closed streams of probes that have none left.
 */
void streams_tidy(struct streams *streams, uint64_t read_ns, int64_t clock_offset_ns);

/* Whether any thread that has the stream, by inheritance too, is alive. */
bool streams_have_threads(const struct streams *streams, const struct stream *stream);

/* The kernel's own count of the records that did not fit in this CPU's buffer. */
uint64_t streams_count_lost(const struct streams *streams, const struct perf_cpu *cpu);

void streams_free(struct streams *streams);

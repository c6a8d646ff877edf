// SPDX-License-Identifier: GPL-2.0-or-later
/* What an engine reports: a hit of a site, or something that happened to a thread. */
#pragma once

#include "arch/stack.h"
#include "base/unaligned.h"
#include "plan/site.h"
#include "process/mapped_files.h"
#include "unwind/steps.h"

enum record_kind {
	RECORD_HIT,
	RECORD_POINT,	/* a timer sample or a kernel event */
	RECORD_BIRTH,	/* the thread started a thread or a process */
	RECORD_MAP,	/* the process mapped code; only if that was asked for */
	RECORD_END,	/* the thread ended */
	RECORD_EXEC,	/* the process began another program; it may have a `rename` */
	RECORD_RENAME,	/* a thread has a new name */
	RECORD_SWITCH,	/* the thread left a CPU, or got one; only if that was asked for */
	RECORD_LOST,	/* a gap begins in one buffer */
	RECORD_RESUMED, /* that gap ends */
	RECORD_RAW,	/* inside an engine: not yet decoded, but for its time */
};

/* A thread's registers, by DWARF number, and the top of its stack. */
struct sample {
	uint64_t registers[UNWIND_REGISTERS];
	const uint8_t *stack;
	size_t stack_size;

	/* An engine that sends no RECORD_MAP gives this, and may give the rest. */
	const loaded_vector
		*layout;  /* the files of the process at that time, in order of address */
	bool is_confined; /* a seccomp filter has kept the copy short */
	unwind_leave_fn *leave_stubs; /* its context is the sample */
	/* Is to be told how the copy was unwound. */
	void (*learn)(const struct sample *sample, const unwind_step_vector *steps);
};

struct site_hit {
	const struct site *site;
	uint64_t bias; /* added to the file's addresses where it is loaded */
	const uint8_t *data;
	const uint16_t *offsets; /* where each of the site's fetches is in the data */
	const bool *has_status;	 /* which of them follow a fetch_status; NULL if none can */
};

struct point {
	enum point_kind kind;
	const struct function *function;
	struct values args;
	const char *detail;
};

struct birth {
	pid_t pid; /* the parent's, for a thread */
	pid_t tid;
};

struct rename {
	pid_t tid; /* 0 if the kernel does not say which thread */
	struct comm comm;
};

struct raw_record {
	const uint8_t *data;
	size_t size;
};

/* It and all that it points to last until the next record is read. */
struct record {
	enum record_kind kind;
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	union {
		struct site_hit hit;
		const struct point *point;
		struct birth birth;
		struct rename rename;
		const struct mapping *mapping;
		bool is_switch_out;
		uint64_t lost; /* may be LOST_UNKNOWN */
		struct raw_record raw;
	};
	/* Of RECORD_END, if the engine knows: what killed the process, and whether this thread got
	 * it. */
	int fatal_signal;
	bool is_culprit;
	/* A hit or a point may have a stack, or a sample, which the session unwinds to one. */
	const struct sample *sample;
	const struct backtrace *stack;
	const struct comm *comm; /* of a hit or a point, if the session has added it */
};

/* Whether the user asked for it, as opposed to the records that keep track of threads and gaps. */
static inline bool record_is_payload(const struct record *record)
{
	return record->kind == RECORD_HIT || record->kind == RECORD_POINT ||
	       record->kind == RECORD_RAW;
}

/* Whether its stack is to begin with a function, before anything that is inlined in that. */
static inline bool record_is_entry(const struct record *record)
{
	if (record->kind != RECORD_HIT)
		return false;
	vector_each(action, &record->hit.site->actions) {
		if (action->kind == ACTION_ENTER)
			return true;
	}
	return false;
}

/* As an unwinder's `locate`, among files that are in order of address. */
static inline struct binary *layout_locate(const loaded_vector *layout, uint64_t address,
					   uint64_t *bias)
{
	size_t at = vector_bisect(layout, it->addresses.end <= address);

	if (at == layout->count || !range_has(layout->items[at].addresses, address))
		return NULL;
	*bias = layout->items[at].bias;
	return layout->items[at].binary;
}

static inline const uint8_t *record_bytes(const struct record *record, int fetch)
{
	return record->hit.data + record->hit.offsets[fetch];
}

static inline uint64_t record_word(const struct record *record, int fetch)
{
	return read_u64(record_bytes(record, fetch));
}

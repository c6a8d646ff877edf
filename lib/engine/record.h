// SPDX-License-Identifier: GPL-2.0-or-later
/* What comes out of a ring. */
#pragma once

#include <string.h>

#include "arch/stack.h"
#include "plan/site.h"
#include "process/maps.h"

enum record_kind {
	RECORD_HIT,
	RECORD_POINT,	/* a timer sample or a kernel event */
	RECORD_BIRTH,	/* the thread started a thread or a process */
	RECORD_MAP,	/* the process mapped code; only if that was asked for */
	RECORD_END,	/* the thread ended */
	RECORD_EXEC,	/* the process began another program */
	RECORD_LOST,	/* a gap begins on one CPU */
	RECORD_RESUMED, /* that gap ends */
};

/* A thread's registers, by DWARF number, and the top of its stack. */
struct sample {
	uint64_t registers[UNWIND_REGISTERS];
	const uint8_t *stack;
	size_t stack_size;
};

struct point {
	enum point_kind kind;
	const struct function *function;
	struct values args;
	const char *detail;
};

struct record {
	enum record_kind kind;
	pid_t pid;
	pid_t tid;
	uint64_t time_ns;
	uint64_t lost; /* may be LOST_UNKNOWN */

	/* Of a hit. */
	const struct site *site;
	uint64_t bias; /* added to the file's addresses where it is loaded */
	const uint8_t *data;

	size_t size;		     /* of the data */
	bool is_tracepoint;	     /* the data is of one that was asked for, whatever the kind */
	const struct sample *sample; /* or NULL */
	const struct mapping *mapping;
	pid_t born_pid;
	pid_t born_tid;

	/* Of a hit or a point, filled in after the ring. */
	const struct backtrace *stack; /* or NULL */
	const struct point *point;
};

static inline uint64_t read_u64(const void *bytes)
{
	uint64_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

static inline uint32_t read_u32(const void *bytes)
{
	uint32_t number;

	memcpy(&number, bytes, sizeof(number));
	return number;
}

/* The number of the event that a raw record belongs to. */
static inline int raw_type(const uint8_t *raw)
{
	return raw[0] | raw[1] << 8;
}

static inline const uint8_t *record_bytes(const struct record *record, int slot)
{
	return record->data + record->site->slots.items[slot].record_offset;
}

static inline uint64_t record_word(const struct record *record, int slot)
{
	return read_u64(record_bytes(record, slot));
}

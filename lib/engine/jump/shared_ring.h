// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * utrace's side of one ring. A program gets a new one at its exec and when it changes its user, and
 * shares it with the processes that it forks.
 */
#pragma once

#include "base/map.h"
#include "engine/jump/descriptor.h"
#include "engine/jump/doorbell.h"
#include "engine/jump/lane_reader.h"
#include "engine/jump/stack_reader.h"
#include "engine/record.h"
#include "recorder/meter.h"

struct ring_shape {
	uint64_t lane_size;
	unsigned lane_count;
	unsigned meter_slots; /* see recorder/meter.h */
};

/* One file at one address. */
struct file_load {
	const struct binary *binary;
	uint64_t bias;
};

struct ring_writer {
	pid_t pid;
	pid_t tid;
	bool is_ignored;
	uint64_t start_ns;
	uint64_t end_ns; /* 0 while it writes here */
	struct pending_stacks *stacks;
	struct ring_writer *next; /* with the same key: in another PID namespace, or earlier */
};

enum {
	RECENT_WRITERS = 64
};

/* One that has its key to itself, and is not ignored. */
struct recent_writer {
	uint32_t key; /* with IS_FINISHED, so that 0 is none */
	pid_t pid;
	pid_t tid;
};

struct shared_ring {
	struct ring_header *header;
	struct ring_shape shape;
	struct doorbell *doorbell; /* NULL once the stubs are inert */
	struct lane_reader lanes[MAX_LANES];
	VECTOR(struct file_load) loads;
	struct stack_reader stacks;
	uint32_t bell_heard;  /* when the summons were last looked at */
	unsigned spaces;      /* that have it mapped */
	pid_t let_go;	      /* a process whose births utrace no longer hears of; or 0 */
	bool has_other_ids;   /* such a process is in another PID namespace */
	uint32_t unknown_key; /* the last of its ids that could not be found */
	struct map writers; /* by their ids, and by IS_OWN_TID with those of their own namespaces */
	VECTOR(uint32_t) ended;			     /* keys of writers, oldest first */
	struct recent_writer recent[RECENT_WRITERS]; /* by the low bits of their keys */
	uint64_t rejected; /* records that were whole, but made no sense */
};

/* What stands in for -b where there are stacks, the first of which are large. */
uint64_t shared_ring_size_for_stacks(void);

/* From -b, which may be 0. */
struct ring_shape shared_ring_shape(uint64_t buffer_size);

static inline size_t shared_ring_size(struct ring_shape shape)
{
	return ring_lane_offset(shape.lane_size, shape.lane_count) +
	       meter_size(shape.lane_count, shape.meter_slots);
}

/* `fd` is a memfd of that size, which is sealed. */
bool shared_ring_open(int fd, struct ring_shape shape, struct doorbell *doorbell,
		      struct shared_ring **out, struct error *err);

/* Its records can still be read. */
void shared_ring_make_inert(struct shared_ring *ring);

void shared_ring_free(struct shared_ring *ring);

/* The number by which records name it. False if there are too many. */
bool shared_ring_add_load(struct shared_ring *ring, struct file_load load, unsigned *number);

/* Gives a new ring the loads and layouts of the one that it replaces, by the same numbers. */
void shared_ring_inherit(struct shared_ring *ring, const struct shared_ring *old);

/* `key` is as a record's first word has it. */
void shared_ring_add_writer(struct shared_ring *ring, uint32_t key, struct ring_writer writer);
void shared_ring_end_writer(struct shared_ring *ring, uint32_t key, pid_t tid, uint64_t time_ns);

/* All records up to this time have been read. */
void shared_ring_forget_writers(struct shared_ring *ring, uint64_t read_ns);

enum hit_verdict {
	HIT_VALID,
	HIT_IGNORED,
	HIT_INVALID,
};

/* Given `out`'s time, fills in the rest. */
enum hit_verdict shared_ring_decode(struct shared_ring *ring, const hit_format_vector *formats,
				    const uint64_t *words, struct record *out);

/* Fills in all but the time and the writer. False if the record is no hit of an armed site. */
static inline bool shared_ring_decode_site(const struct shared_ring *ring,
					   const hit_format_vector *formats, size_t index,
					   const uint64_t *words, struct record *out)
{
	size_t number = words[1] >> SITE_BITS & ((1 << LOAD_BITS) - 1);

	if (index >= formats->count || number >= ring->loads.count)
		return false;

	const struct hit_format *format = &formats->items[index];
	const struct file_load *load = &ring->loads.items[number];

	if (!format->site || format->words != lane_record_size(words[0]) ||
	    load->binary != format->site->binary)
		return false;
	out->kind = RECORD_HIT;
	out->hit =
		(struct site_hit){ format->site, load->bias, (const uint8_t *)(words + HEAD_WORDS),
				   format->offsets, format->has_status };
	out->sample = NULL;
	out->stack = NULL;
	return true;
}

/* Fills in the writer, if it is at hand. */
static inline bool shared_ring_name_recent(const struct shared_ring *ring, uint32_t key,
					   struct record *out)
{
	const struct recent_writer *recent = &ring->recent[key % RECENT_WRITERS];

	if (recent->key != (key | IS_FINISHED))
		return false;
	out->pid = recent->pid;
	out->tid = recent->tid;
	return true;
}

/* Decodes the usual hit without a call. False if it takes shared_ring_decode() after all. */
static inline bool shared_ring_decode_usual(const struct shared_ring *ring,
					    const hit_format_vector *formats,
					    const struct lane_record *record, struct record *out)
{
	const uint64_t *words = record->words;

	return words && shared_ring_decode_site(ring, formats, record->site, words, out) &&
	       !out->hit.site->has_stack &&
	       shared_ring_name_recent(ring, words[0] & (IS_OWN_TID | TID_MASK), out);
}

uint64_t shared_ring_count_lost(const struct shared_ring *ring);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The records of all the rings, and what ptrace tells of the threads, as one stream. */
#pragma once

#include "engine/jump/shared_ring.h"
#include "engine/time_heap.h"

struct lane_source {
	struct shared_ring *ring;
	struct lane_reader *reader;
	const struct lane_record *next; /* the first of its records that is not taken */
};

struct ring_set {
	struct ring_shape shape;
	struct tick_clock clock;
	int event_fd; /* readable when there is more to read, or a thread has summoned utrace */
	hit_format_vector formats;
	VECTOR(struct shared_ring *) rings;
	struct doorbell *next_doorbell; /* or NULL */
	bool is_paused;
	bool has_goroutines;
	bool is_final;	      /* the stubs are inert */
	bool was_overwritten; /* by the target, so that records are missing that nobody counted */

	VECTOR(struct record) news; /* births, execs, ends and gaps, in order of time */
	size_t news_taken;
	VECTOR(struct lane_source) sources; /* of this round; the news come after them */
	time_heap heap;			    /* of those that have records left */
	uint64_t complete_ns;
	struct record current;
	bool is_gap_open;     /* `current` stands for a record that made no sense */
	uint64_t lost_before; /* in the rings that have been freed */
};

/* Free it either way. */
bool ring_set_init(struct ring_set *set, uint64_t buffer_size, struct error *err);

/* Starts the thread of the next ring, so that ring_set_add() need not. */
bool ring_set_prepare(struct ring_set *set, struct error *err);

/*
 * The size of a lane where -b gives none, and the writers drop what has no room. It has to outlast
 * the reader's wait for a CPU or for the disk.
 */
uint64_t ring_set_roomy_lane_size(void);

/* The ring is freed once no address space has it, and all of it has been read. */
bool ring_set_add(struct ring_set *set, int fd, struct shared_ring **out, struct error *err);

/* It is stamped with the present time, which is returned. */
uint64_t ring_set_add_news(struct ring_set *set, struct record record);

/* The same for one that has its time, which no record that was read is later than. */
void ring_set_insert_news(struct ring_set *set, struct record record);

/* As the engine's operations of these names. */
uint64_t ring_set_refill(struct ring_set *set);
struct record *ring_set_next(struct ring_set *set, uint64_t until_ns);
void ring_set_caught_up(struct ring_set *set, uint64_t read_ns);
uint64_t ring_set_count_lost(const struct ring_set *set);

void ring_set_pause(struct ring_set *set, bool is_paused);

/* While utrace is busy, a writer whose lane is full waits for as long as it takes. */
void ring_set_say_busy(struct ring_set *set, bool is_busy);

/* Makes every stub inert. */
void ring_set_stop(struct ring_set *set);

void ring_set_free(struct ring_set *set);

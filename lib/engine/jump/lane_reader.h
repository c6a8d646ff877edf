// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads one lane of a ring. The target can write there at any time, so the bytes are copied out
 * before they are checked, and nothing is trusted that a checksum does not cover.
 */
#pragma once

#include "base/vector.h"
#include "engine/jump/tick_clock.h"
#include "recorder/shared.h"

/* A record that is whole, though what it says is still to be checked; or a gap. */
struct lane_record {
	const uint64_t *words; /* NULL for a gap */
	uint64_t time_ns;
	union {
		uint64_t lost; /* of a gap; may be LOST_UNKNOWN, and is 0 at the gap's end */
		uint64_t site; /* the index that the record claims */
	};
};

/* Where the head was at some time. What is unfinished before there has been so since then. */
struct head_mark {
	uint64_t position;
	uint64_t time_ns;
};

/* Begin with the first three fields set and the rest zeroed. */
struct lane_reader {
	struct lane *lane;
	const uint8_t *bytes;
	uint64_t size; /* a power of two, without the slack */
	/* Goroutines move from lane to lane, so the others must know how long a gap lasts. */
	bool has_goroutines;

	VECTOR(struct lane_record) records; /* in order of time */
	size_t taken;			    /* how many of them the caller has used */
	uint64_t complete_ns;		    /* no earlier record is still to come */
	bool has_more;			    /* than was copied */
	bool is_held_up;		    /* by a record that is unfinished */

	uint64_t tail;
	uint64_t final_head; /* plus one; nothing after it is read */
	uint64_t last_ns;
	uint64_t lost_seen; /* as the lane counts */
	uint64_t damaged;   /* records */
	VECTOR(uint64_t) copy;
	VECTOR(struct head_mark) marks;
	uint64_t writer_run_ns; /* when its unfinished record was first found old; or 0 */
};

/*
 * Once all the records have been taken, reads the next ones and gives their room back. With
 * `is_final` it waits for no writer.
 */
void lane_reader_fill(struct lane_reader *reader, const struct tick_clock *clock, uint64_t now_ns,
		      bool is_final);

/* The records that were dropped or damaged, whether or not a gap has shown them. */
uint64_t lane_reader_count_lost(const struct lane_reader *reader);

void lane_reader_free(struct lane_reader *reader);

static inline size_t lane_record_size(uint64_t first)
{
	return first >> SIZE_SHIFT & MAX_HIT_WORDS;
}

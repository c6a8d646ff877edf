// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a record. A writer holds no lock, since it may be interrupted by a handler that hits more
 * sites or never returns, or be killed. The reader gives up on a record that stays unfinished; if
 * its writer does come back, it begins again. All is inline, to keep the stack small. For this
 * folder only.
 */
#pragma once

#include "recorder/kernel_calls.h"
#include "recorder/waiting.h"

enum {
	PREFETCH_DISTANCE = 8 * CACHE_LINE,
	MAX_TRIES = 8,
};

/* 0 if it takes a system call. */
static inline uint32_t look_up_tid(const struct space_state *space)
{
	if (LOAD(space->asks_tid))
		return 0;

	uint64_t key = thread_key(machine_thread_pointer());
	const uint64_t *slots = &space->threads[thread_slot(key)];

	for (int i = 0; i < THREAD_PROBES; i++) {
		uint64_t entry = LOAD(slots[i]);

		if (__builtin_expect(entry >> TID_BITS == key && (entry & TID_MASK), true))
			return entry & TID_MASK;
	}
	return 0;
}

/* 0 if it cannot be known. */
static inline uint32_t identify(struct space_state *space)
{
	uint32_t tid = look_up_tid(space);

	if (tid)
		return tid;
	tid = kernel_tid(space);
	return tid ? tid | IS_OWN_TID : 0;
}

static inline void count_loss(struct lane *lane)
{
	__atomic_add_fetch(&lane->lost, 1, __ATOMIC_RELAXED);
}

/* The tail is read before the head. One of 0 is that of a new ring which is not open yet. */
static inline bool has_room(const struct space_state *space, uint64_t tail, uint64_t head,
			    size_t words)
{
	return tail && head + words * WORD - tail <= space->lane_size;
}

/*
 * Takes the room at `head`; NULL if another writer has. The time is read after the head, so that a
 * lane's records are in order.
 */
static inline uint64_t *claim_room(const struct space_state *space, uint32_t tid, size_t words,
				   uint64_t head, uint64_t time)
{
	size_t index = tid & space->lane_mask;
	uint64_t *record =
		(uint64_t *)((char *)space->ring + ring_lane_offset(space->lane_size, index) +
			     (head & (space->lane_size - WORD)));
	uint64_t first = record_tag(head) << TAG_SHIFT | words << SIZE_SHIFT | tid;

	if (!__atomic_compare_exchange_n(&space->ring->lanes[index].head, &head,
					 head + words * WORD, false, __ATOMIC_ACQUIRE,
					 __ATOMIC_RELAXED))
		return NULL;
	STORE(record[0], first);
	record[2] = time;
	/* The reader's cache has the lines ahead, and each exchange would wait for one. */
	__builtin_prefetch((char *)record + PREFETCH_DISTANCE, true);
	return record;
}

static inline bool has_unmarked_gap(const struct lane *lane)
{
	return LOAD(lane->lost) != LOAD(lane->lost_told);
}

/*
 * NULL if there is no room, or if a gap is to be marked first. A gap begins at the time of the
 * record before its mark, so that record must not be later than the loss.
 */
static inline __attribute__((always_inline)) uint64_t *
reserve(struct space_state *space, uint32_t tid, size_t words, bool is_gap, uint64_t *position)
{
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];

	for (;;) {
		uint64_t tail = __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE);

		*position = LOAD(lane->head);
		if (!has_room(space, tail, *position, words)) {
			if (!waiting_for_room(space, lane, tail))
				return NULL;
			continue;
		}

		uint64_t time = LOAD(space->asks_time) ? kernel_time(space) : machine_ticks();

		if (!time || (!is_gap && has_unmarked_gap(lane)))
			return NULL;

		uint64_t *record = claim_room(space, tid, words, *position, time);

		if (record)
			return record;
	}
}

/* A bound of 0 is that of a new ring which is not open yet, and all positions are before it. */
static inline bool is_before(uint64_t position, uint64_t bound)
{
	return position <= bound - 1;
}

/* False if the reader has given up on it, or another ring has taken this one's place. */
static inline bool finish(struct lane *lane, uint64_t *record, uint64_t position, uint32_t tid,
			  size_t words, uint64_t name)
{
	uint64_t first =
		record_tag(position) << TAG_SHIFT | words << SIZE_SHIFT | IS_FINISHED | tid;
	uint64_t seal = record_seal(first, name, record, words);

	if (is_before(position, LOAD(lane->forfeited)))
		return false;
	record[1] = seal;
	__atomic_store_n(&record[0], first, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (!is_before(position, LOAD(lane->forfeited)))
		return true;
	/* The old ring has all of it, unless the last store came to the new one. */
	if (is_before(position, LOAD(lane->origin)))
		return LOAD(record[0]) != first;
	count_loss(lane);
	return true;
}

/* At each quarter of the lane. */
static inline void wake_reader(struct space_state *space, uint64_t position, size_t words)
{
	if ((position ^ (position + words * WORD)) >= space->lane_size / 4)
		waiting_ring_bell(space);
}

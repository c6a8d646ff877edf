// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/waiting.h"

#include "recorder/kernel_calls.h"

enum {
	ROOM_PATIENCE_MS = 1000,
	SUMMONS_PATIENCE_MS = 10000,
	ATTACHED_PATIENCE_MS = 2000,
	FLIGHT_PATIENCE_MS = 200, /* a handler's longjmp leaves a call in flight for good */
	BLIND_ROUNDS_PER_MS = 1000,
};

struct stopwatch {
	uint64_t start;
	uint64_t rounds;
};

/* With no clock left, the rounds of a spin are counted. */
static inline bool has_passed(struct space_state *space, struct stopwatch *watch, uint64_t ms)
{
	uint64_t now = LOAD(space->asks_time) ? kernel_time(space) : machine_ticks();

	if (!now)
		return ++watch->rounds > ms * BLIND_ROUNDS_PER_MS;
	if (!watch->start || (now ^ watch->start) & TIME_IS_NS)
		watch->start = now;
	return (int64_t)(now - watch->start) >
	       (int64_t)(ms * (now & TIME_IS_NS ? 1000000 : space->ticks_per_ms));
}

void waiting_ring_bell(struct space_state *space)
{
	__atomic_add_fetch(&space->ring->bell, 1, __ATOMIC_RELEASE);
	kernel_wake(space, &space->ring->bell);
}

bool waiting_for_room(struct space_state *space, struct lane *lane, uint64_t tail)
{
	struct stopwatch watch = { 0 };

	if (space->is_attached || LOAD(lane->stalled_tail) == tail + 1)
		return false;
	waiting_ring_bell(space);
	for (uint32_t pulse = LOAD(lane->pulse); LOAD(lane->tail) == tail;) {
		if (pulse != LOAD(lane->pulse) || LOAD(space->ring->is_reader_busy))
			watch.start = watch.rounds = 0;
		if (waiting_is_vain(space->ring) || has_passed(space, &watch, ROOM_PATIENCE_MS)) {
			STORE(lane->stalled_tail, tail + 1);
			return false;
		}
		pulse = LOAD(lane->pulse);
		__atomic_store_n(&lane->has_waiters, 1, __ATOMIC_SEQ_CST);
		if (__atomic_load_n(&lane->tail, __ATOMIC_SEQ_CST) == tail)
			kernel_wait(space, &lane->pulse, pulse);
	}
	return true;
}

/* While utrace is arming a file, a started program waits for as long as that takes. */
static inline bool is_out_of_patience(struct space_state *space, struct stopwatch *watch)
{
	bool is_busy = LOAD(space->ring->is_reader_busy);

	if (is_busy && !space->is_attached)
		watch->start = watch->rounds = 0;
	if (is_busy || !space->is_attached)
		return has_passed(space, watch, SUMMONS_PATIENCE_MS);
	return LOAD(space->ring->is_paused) || has_passed(space, watch, ATTACHED_PATIENCE_MS);
}

/* What utrace misses now may be a library, or in an attached process a thread or a child. */
static inline void go_on_unanswered(struct space_state *space)
{
	if (!space->is_attached) {
		__atomic_add_fetch(&space->ring->lanes[0].lost, 1, __ATOMIC_RELAXED);
		return;
	}
	STORE(space->asks_tid, true);
	STORE(space->is_let_go, true);
	__atomic_add_fetch(&space->ring->unanswered, 1, __ATOMIC_SEQ_CST);
}

static inline bool is_listened_to(const struct space_state *space)
{
	return !waiting_is_vain(space->ring) && !LOAD(space->is_let_go);
}

void waiting_summon(struct space_state *space, uint32_t tid, uint32_t flags)
{
	uint32_t *slot = ring_summons_slot(space->ring, tid), reader = 0;
	struct stopwatch watch = { 0 };

	if (!tid && space->is_attached && is_listened_to(space))
		go_on_unanswered(space);
	for (bool is_posted = false; tid && is_listened_to(space);) {
		uint32_t seen = LOAD(*slot);
		bool is_ours = (seen & ~SUMMONS_FLAGS) == tid;

		if (is_posted && !is_ours) {
			/*
			 * A change of user brings a new ring, whose empty slot is no answer. Until
			 * they have their readers, two rings look alike.
			 */
			if (reader && LOAD(space->ring->reader) == reader)
				return;
			is_posted = false;
		}
		if (!is_posted && (!seen || is_ours)) {
			reader = LOAD(space->ring->reader);
			is_posted = __atomic_compare_exchange_n(
				slot, &seen, (seen ? seen | IS_NESTED : tid) | flags, false,
				__ATOMIC_RELAXED, __ATOMIC_RELAXED);
			waiting_ring_bell(space);
			continue;
		}
		if (is_out_of_patience(space, &watch))
			return go_on_unanswered(space);
		kernel_wait(space, slot, seen);
	}
}

void waiting_to_be_found(struct space_state *space)
{
	struct stopwatch watch = { 0 };

	while (is_listened_to(space)) {
		uint32_t found = __atomic_load_n(&space->ring->children_found, __ATOMIC_SEQ_CST);

		if (!LOAD(space->forker))
			return;
		if (is_out_of_patience(space, &watch))
			return go_on_unanswered(space);
		kernel_wait(space, &space->ring->children_found, found);
	}
	/* Its thread pointer still names its parent. */
	STORE(space->asks_tid, true);
}

void waiting_enter_sandbox(struct space_state *space)
{
	struct stopwatch watch = { 0 };

	if (__atomic_exchange_n(&space->is_sandboxed, 1, __ATOMIC_SEQ_CST))
		return;
	while (__atomic_load_n(&space->calls_in_flight, __ATOMIC_SEQ_CST) &&
	       !has_passed(space, &watch, FLIGHT_PATIENCE_MS))
		kernel_wait(space, &space->calls_in_flight, 0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the record of a hit. A writer holds no lock, since it may be interrupted by a handler that
 * hits more sites or never returns, or be killed. The reader gives up on a record that stays
 * unfinished; if its writer does come back, it begins again.
 */
#include "recorder/fetcher.h"
#include "recorder/kernel_calls.h"
#include "recorder/waiting.h"
#include "recorder/watched_calls.h"

enum {
	PREFETCH_DISTANCE = 8 * CACHE_LINE
};

/* 0 if it cannot be known. */
static inline uint32_t identify(struct space_state *space)
{
	if (!LOAD(space->asks_tid)) {
		uint64_t key = thread_key(machine_thread_pointer());
		const uint64_t *slots = &space->threads[thread_slot(key)];

		for (int i = 0; i < THREAD_PROBES; i++) {
			uint64_t entry = LOAD(slots[i]);

			if (entry >> TID_BITS == key && (entry & TID_MASK))
				return entry & TID_MASK;
		}
	}

	uint32_t tid = kernel_tid(space);

	return tid ? tid | IS_OWN_TID : 0;
}

static inline void count_loss(struct lane *lane)
{
	__atomic_add_fetch(&lane->lost, 1, __ATOMIC_RELAXED);
}

/* The time is read after the head, so that a lane's records are in order. */
static inline uint64_t *reserve(struct space_state *space, uint32_t tid, size_t words,
				uint64_t *position)
{
	size_t index = tid & space->lane_mask, size = words * sizeof(uint64_t);
	struct lane *lane = &space->ring->lanes[index];

	for (;;) {
		uint64_t tail = __atomic_load_n(&lane->tail, __ATOMIC_ACQUIRE);
		uint64_t head = LOAD(lane->head);

		if (head + size - tail > space->lane_size) {
			if (!waiting_for_room(space, lane, tail))
				return NULL;
			continue;
		}

		uint64_t time = LOAD(space->asks_time) ? kernel_time(space) : machine_ticks();
		uint64_t *record = (uint64_t *)((char *)space->ring +
						ring_lane_offset(space->lane_size, index) +
						(head & (space->lane_size - sizeof(uint64_t))));
		uint64_t first = record_tag(head) << TAG_SHIFT | words << SIZE_SHIFT | tid;

		if (!time)
			return NULL;
		if (!__atomic_compare_exchange_n(&lane->head, &head, head + size, false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		STORE(record[0], first);
		record[2] = time;
		/* The reader's cache has the lines ahead, and each exchange would wait for one. */
		__builtin_prefetch((char *)record + PREFETCH_DISTANCE, true);
		*position = head;
		return record;
	}
}

/* False if the reader has given up on it. */
static inline bool finish(struct lane *lane, uint64_t *record, uint64_t position, uint32_t tid,
			  size_t words, uint64_t name)
{
	uint64_t first =
		record_tag(position) << TAG_SHIFT | words << SIZE_SHIFT | IS_FINISHED | tid;
	uint64_t seal = record_seal(first, name, record, words);

	if (LOAD(lane->forfeited) > position)
		return false;
	record[1] = seal;
	__atomic_store_n(&record[0], first, __ATOMIC_RELEASE);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (LOAD(lane->forfeited) > position)
		count_loss(lane);
	return true;
}

static __attribute__((noinline)) void watch_call(struct space_state *space,
						 const uint64_t *registers)
{
	uint64_t args[WATCHED_ARGUMENTS];

	for (int i = 0; i < WATCHED_ARGUMENTS; i++)
		args[i] = registers[machine_call_registers[1 + i]];

	enum watched_call call = watched_call_of(registers[machine_call_registers[0]], args,
						 space->patched, LOAD(space->range_count));

	if (call == WATCHED_NOT || (call == WATCHED_RENAME && !LOAD(space->tells_renames)) ||
	    (call == WATCHED_FAMILY && !space->is_attached) || waiting_is_vain(space->ring))
		return;
	waiting_summon(space, identify(space));
	/* These cannot depend on an answer. */
	if (call == WATCHED_FILTER || call == WATCHED_STRICT_MODE)
		waiting_enter_sandbox(space);
	if (call == WATCHED_NO_TICKS || call == WATCHED_STRICT_MODE)
		STORE(space->asks_time, true);
}

/* After a loss, the first record marks the gap. It is all one loop, to keep the stack small. */
static __attribute__((noinline)) void
take_hit(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	enum {
		MAX_TRIES = 8
	};
	uint32_t tid = identify(space);
	struct lane *lane = &space->ring->lanes[tid & space->lane_mask];

	for (int try = 0; tid && try < MAX_TRIES; try++) {
		uint64_t position, lost = LOAD(lane->lost);
		bool is_gap = __builtin_expect(lost != LOAD(lane->lost_told), false);
		size_t words = is_gap ? HEAD_WORDS + 1 : site->words;
		uint64_t *record = reserve(space, tid, words, &position);

		if (!record)
			break;
		if (is_gap)
			record[HEAD_WORDS] = lost;
		else
			fetcher_run(space, site, registers, record + HEAD_WORDS);
		if (!finish(lane, record, position, tid, words, is_gap ? GAP_SITE : site->name))
			continue;
		/* The reader is woken at each quarter of the lane. */
		if ((position ^ (position + words * sizeof(*record))) >= space->lane_size / 4)
			waiting_ring_bell(space);
		if (!is_gap)
			return;
		STORE(lane->lost_told, lost);
	}
	count_loss(lane);
}

static inline bool is_recording(const struct space_state *space)
{
	return !LOAD(space->ring->is_paused) && !LOAD(space->is_ignored);
}

/* Apart, so that every call in recorder_hit() is a tail call, and takes no stack. */
static __attribute__((noinline)) void
yield(struct space_state *space, const struct site_descriptor *site, const uint64_t *registers)
{
	kernel_yield(space, registers, site->name);
	if (is_recording(space))
		take_hit(space, site, registers);
}

/* See engine/jump/go_preemption.h. Between two tries, a goroutine that cannot stop gets on. */
static inline bool should_yield(struct space_state *space, const uint64_t *goroutine)
{
	enum {
		STACK_GUARD_WORD = 2,
		STACK_PREEMPT = -1314, /* the runtime's request, in that word */
		HITS_PER_YIELD = 1024,
	};

	return goroutine && LOAD(goroutine[STACK_GUARD_WORD]) == (uint64_t)STACK_PREEMPT &&
	       !LOAD(space->is_let_go) &&
	       __atomic_add_fetch(&space->hits_since_yield, 1, __ATOMIC_RELAXED) % HITS_PER_YIELD ==
		       0;
}

void recorder_hit(struct space_state *space, const struct site_descriptor *site,
		  const uint64_t *registers)
{
	if (site->is_system_call)
		return watch_call(space, registers);
	if (waiting_is_vain(space->ring))
		return;
	if (site->preemptible_goroutine &&
	    should_yield(space, (const uint64_t *)registers[site->preemptible_goroutine]))
		return yield(space, site, registers);
	if (is_recording(space))
		take_hit(space, site, registers);
}

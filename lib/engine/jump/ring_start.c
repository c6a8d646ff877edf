// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/ring_start.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>

/* It is a word further on, so that a writer which waits for the old tail to move sees it move. */
static uint64_t position_after(const struct lane_reader *old)
{
	uint64_t head = __atomic_load_n(&old->lane->head, __ATOMIC_ACQUIRE) & -(uint64_t)WORD;

	return old->tail + MIN(head - old->tail, old->size) + WORD;
}

/* The tail is last, since writers go by it. */
static void start_lane(struct lane_reader *reader, uint64_t origin)
{
	struct lane *lane = reader->lane;

	reader->tail = origin;
	__atomic_store_n(&lane->origin, origin, __ATOMIC_SEQ_CST);
	__atomic_store_n(&lane->forfeited, origin, __ATOMIC_SEQ_CST);
	__atomic_store_n(&lane->head, origin, __ATOMIC_SEQ_CST);
	__atomic_store_n(&lane->tail, origin, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&lane->pulse, 1, __ATOMIC_SEQ_CST);
	if (__atomic_exchange_n(&lane->has_waiters, 0, __ATOMIC_SEQ_CST))
		syscall(SYS_futex, &lane->pulse, FUTEX_WAKE, INT_MAX);
}

void ring_start(struct shared_ring *ring, const struct shared_ring *old)
{
	for (size_t i = 0; i < ring->shape.lane_count; i++)
		start_lane(&ring->lanes[i],
			   old ? position_after(&old->lanes[i]) : ring->shape.lane_size);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An unfinished record holds up those behind it. Its writer is usually in the middle of it,
 * preempted or stopped at a system call, and is waited for: if its room were used again, the writer
 * would damage a later record. But the writer may have been killed or stopped, or left by a signal
 * handler's longjmp.
 */
#include "engine/jump/lane_reader.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "arch/location.h"
#include "process/proc.h"
#include "process/stop.h"
#include "trace/event.h"

enum {
	CHUNK_SIZE = 128 << 10
};

/* A record is stamped a moment before its room is reserved. */
#define SETTLING_NS (50 * MICROSECOND)
#define MARK_EVERY_NS (5 * MILLISECOND)
#define OLD_NS (10 * MILLISECOND)
#define NAMELESS_OLD_NS (100 * MILLISECOND) /* it does not even say who its writer is */
#define TOO_OLD_NS (2 * SECOND)
#define RUNS_ON_NS (200 * MILLISECOND) /* a writer that runs this long is elsewhere */

/* No count is believed that a year of hits would not reach. */
#define MAX_LOST ((uint64_t)1 << 52)

/* The part of a lane that has been copied. */
struct chunk {
	struct lane_reader *reader;
	struct tick_clock clock;
	uint64_t now_ns;
	bool is_final;
	uint64_t start; /* its position */
	uint64_t *words;
	size_t count;
	size_t starts; /* a record that begins before this index ends within the count */
};

static inline bool has_header(const struct chunk *chunk, size_t at)
{
	size_t size = lane_record_size(chunk->words[at]);

	return chunk->words[at] >> TAG_SHIFT == record_tag(chunk->start + at * WORD) &&
	       size >= HEAD_WORDS && size <= chunk->count - at;
}

static inline bool is_whole(const uint64_t *words)
{
	uint64_t name = words[1] & (UINT64_MAX >> CHECKSUM_BITS);

	return (words[0] & IS_FINISHED) &&
	       words[1] == record_seal(words[0], name, words, lane_record_size(words[0]));
}

static void add_gap(struct lane_reader *reader, uint64_t lost)
{
	vector_push(&reader->records, { NULL, reader->last_ns, .lost = lost });
	vector_push(&reader->records, { NULL, reader->last_ns, .lost = 0 });
}

/* `lost` is the lane's count as of `time_ns`. */
static void add_counted_gap(struct lane_reader *reader, uint64_t lost, uint64_t time_ns)
{
	if (lost <= reader->lost_seen || lost >= MAX_LOST)
		return;
	add_gap(reader, lost - reader->lost_seen);
	reader->lost_seen = lost;
	if (reader->has_goroutines)
		vector_last(&reader->records)->time_ns = reader->last_ns =
			MAX(reader->last_ns, time_ns);
}

static inline bool is_gap(const uint64_t *words)
{
	return (words[1] & GAP_SITE) == GAP_SITE;
}

static inline struct lane_record record_of(const struct chunk *chunk, const uint64_t *words,
					   uint64_t last_ns)
{
	uint64_t time_ns = words[2] & TIME_IS_NS ? words[2] & ~TIME_IS_NS
						 : tick_clock_ns(&chunk->clock, words[2]);

	time_ns = MIN(time_ns, chunk->now_ns);
	return (struct lane_record){ words, MAX(last_ns, time_ns), .site = words[1] & GAP_SITE };
}

static void add_record(const struct chunk *chunk, const uint64_t *words)
{
	struct lane_reader *reader = chunk->reader;

	if (!is_gap(words)) {
		vector_push(&reader->records, record_of(chunk, words, reader->last_ns));
		reader->last_ns = vector_last(&reader->records)->time_ns;
	} else if (lane_record_size(words[0]) > HEAD_WORDS) {
		add_counted_gap(reader, words[HEAD_WORDS], record_of(chunk, words, 0).time_ns);
	}
}

/*
 * Adds records as far as they are whole and no gaps, and returns what follows. Nearly all are read
 * here, so the loop calls nothing, and has a copy of the chunk that no store can change.
 */
static __attribute__((noinline)) size_t add_whole_records(struct chunk chunk, size_t at)
{
	struct lane_reader *reader = chunk.reader;

	vector_reserve(&reader->records,
		       reader->records.count + (chunk.count - at) / HEAD_WORDS + 1);

	struct lane_record *next = reader->records.items + reader->records.count;
	uint64_t last_ns = reader->last_ns;

	while (at < chunk.starts && has_header(&chunk, at)) {
		const uint64_t *words = &chunk.words[at];

		if (!is_whole(words) || is_gap(words))
			break;
		at += lane_record_size(words[0]);
		*next = record_of(&chunk, words, last_ns);
		last_ns = next++->time_ns;
	}
	reader->records.count = next - reader->records.items;
	reader->last_ns = last_ns;
	return at;
}

static uint64_t age_ns(const struct chunk *chunk, size_t at)
{
	vector_each(mark, &chunk->reader->marks) {
		if (mark->position > chunk->start + at * WORD)
			return chunk->now_ns - mark->time_ns;
	}
	return 0;
}

static bool has_written_since(const struct chunk *chunk, size_t at)
{
	uint64_t tid = chunk->words[at] & TID_MASK;

	while ((at += lane_record_size(chunk->words[at])) < chunk->count && has_header(chunk, at)) {
		if ((chunk->words[at] & TID_MASK) == tid)
			return true;
	}
	return false;
}

/* A thread that waits for utrace will; one that job control has stopped may not. */
static bool will_go_on(pid_t tid)
{
	return proc_is_busy(tid) || stop_current(tid) != STOP_NONE;
}

static bool is_abandoned(const struct chunk *chunk, size_t at)
{
	struct lane_reader *reader = chunk->reader;
	pid_t tid = (pid_t)(chunk->words[at] & TID_MASK);
	uint64_t old_ns = age_ns(chunk, at);

	if (chunk->is_final || old_ns >= TOO_OLD_NS)
		return true;
	if (!has_header(chunk, at))
		return old_ns >= NAMELESS_OLD_NS;
	if (old_ns < OLD_NS)
		return false;
	if ((chunk->words[at] & IS_FINISHED) || has_written_since(chunk, at) || !will_go_on(tid))
		return true;
	reader->writer_run_ns = reader->writer_run_ns ?: proc_run_ns(tid);
	return proc_run_ns(tid) - reader->writer_run_ns > RUNS_ON_NS;
}

/* Gives up what is at `at`, unless its writer has finished it just now. Returns what follows. */
static size_t forfeit(const struct chunk *chunk, size_t at)
{
	struct lane_reader *reader = chunk->reader;
	uint64_t position = chunk->start + at * WORD;
	size_t end = at + 1;

	__atomic_store_n(&reader->lane->forfeited, position + 1, __ATOMIC_SEQ_CST);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	memcpy(&chunk->words[at], reader->bytes + (position & (reader->size - 1)),
	       MIN(chunk->count - at, MAX_HIT_WORDS) * WORD);
	if (has_header(chunk, at)) {
		if (is_whole(&chunk->words[at])) {
			add_record(chunk, &chunk->words[at]);
		} else if (chunk->words[at] & IS_FINISHED) {
			reader->damaged++;
			add_gap(reader, 1);
		}
		return at + lane_record_size(chunk->words[at]);
	}
	while (end < chunk->starts && !has_header(chunk, end))
		end++;
	/* A writer that was stopped just after it reserved its room has left no more than that. */
	if (end - at > MAX_HIT_WORDS)
		add_gap(reader, LOST_UNKNOWN);
	return end;
}

/* Returns how many words are done with. */
static size_t parse(const struct chunk *chunk)
{
	size_t at = 0;

	while (at < chunk->starts) {
		if (has_header(chunk, at) && is_whole(&chunk->words[at])) {
			add_record(chunk, &chunk->words[at]);
			at = add_whole_records(*chunk, at + lane_record_size(chunk->words[at]));
		} else if (is_abandoned(chunk, at)) {
			at = forfeit(chunk, at);
		} else {
			chunk->reader->is_held_up = true;
			break;
		}
		chunk->reader->writer_run_ns = 0;
	}
	return at;
}

static void mark_head(struct lane_reader *reader, uint64_t head, uint64_t now_ns)
{
	while (reader->marks.count && reader->marks.items[0].position <= reader->tail)
		vector_remove(&reader->marks, 0);

	const struct head_mark *last = reader->marks.count ? vector_last(&reader->marks) : NULL;

	if (!last || (head > last->position && now_ns - last->time_ns >= MARK_EVERY_NS))
		vector_push(&reader->marks, { head, now_ns });
}

static void give_back(struct lane_reader *reader)
{
	struct lane *lane = reader->lane;

	__atomic_store_n(&lane->tail, reader->tail, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&lane->pulse, 1, __ATOMIC_SEQ_CST);
	/* A writer that is woken for less than this would soon sleep again. */
	if (__atomic_load_n(&lane->head, __ATOMIC_ACQUIRE) - reader->tail <= reader->size / 2 &&
	    __atomic_exchange_n(&lane->has_waiters, 0, __ATOMIC_SEQ_CST))
		syscall(SYS_futex, &lane->pulse, FUTEX_WAKE, INT_MAX);
}

static void read_chunk(struct chunk *chunk, uint64_t head)
{
	struct lane_reader *reader = chunk->reader;
	uint64_t offset = reader->tail & (reader->size - 1), left = head - reader->tail;
	uint64_t starts = MIN(left, MIN(CHUNK_SIZE, reader->size - offset));

	chunk->start = reader->tail;
	chunk->starts = starts / WORD;
	chunk->count = MIN(left, starts + LANE_SLACK) / WORD;
	vector_reserve(&reader->copy, chunk->count);
	chunk->words = memcpy(reader->copy.items, reader->bytes + offset, chunk->count * WORD);
	chunk->now_ns = MAX(chunk->now_ns, clock_now_ns());
	mark_head(reader, head, chunk->now_ns);
	reader->tail += parse(chunk) * WORD;
}

void lane_reader_fill(struct lane_reader *reader, const struct tick_clock *clock, uint64_t now_ns,
		      bool is_final)
{
	if (reader->taken < reader->records.count)
		return;

	/* In this order, the losses come before that time, and the records before them are read. */
	uint64_t lost =
		reader->has_goroutines ? __atomic_load_n(&reader->lane->lost, __ATOMIC_ACQUIRE) : 0;
	uint64_t lost_ns = lost > reader->lost_seen ? clock_now_ns() : 0;
	uint64_t head = __atomic_load_n(&reader->lane->head, __ATOMIC_ACQUIRE) & -(uint64_t)WORD;

	if (is_final && !reader->final_head)
		reader->final_head = head + 1;
	head = reader->final_head ? reader->final_head - 1 : head;
	reader->taken = reader->records.count = 0;
	reader->is_held_up = false;
	if (head - reader->tail > reader->size) {
		reader->last_ns = MAX(reader->last_ns, reader->complete_ns);
		add_gap(reader, LOST_UNKNOWN);
		reader->tail = head;
		reader->marks.count = 0;
	} else if (head != reader->tail) {
		read_chunk(&(struct chunk){ reader, *clock, now_ns, .is_final = is_final }, head);
	}
	if (reader->is_held_up ||
	    __atomic_load_n(&reader->lane->tail, __ATOMIC_ACQUIRE) != reader->tail)
		give_back(reader);
	reader->has_more = head != reader->tail;
	/* The lane's next writer would mark the gap, but the goroutine may go on in another. */
	if (!reader->has_more)
		add_counted_gap(reader, lost, lost_ns);
	reader->complete_ns =
		MAX(reader->complete_ns,
		    MAX(reader->last_ns, reader->has_more ? 0 : now_ns - SETTLING_NS));
}

uint64_t lane_reader_count_lost(const struct lane_reader *reader)
{
	uint64_t lost = __atomic_load_n(&reader->lane->lost, __ATOMIC_ACQUIRE);

	return reader->damaged +
	       (lost > reader->lost_seen && lost < MAX_LOST ? lost : reader->lost_seen);
}

void lane_reader_free(struct lane_reader *reader)
{
	vector_free(&reader->records);
	vector_free(&reader->copy);
	vector_free(&reader->marks);
}

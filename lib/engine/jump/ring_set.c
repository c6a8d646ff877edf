// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/ring_set.h"

#include <linux/futex.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "trace/event.h"

/* Leaves the processor to a writer that was preempted in the middle of a record. */
#define HELD_UP_PAUSE_US 100

enum {
	CACHED_SITES = 64,   /* so few need no prefetching */
	PREFETCH_AHEAD = 12, /* records */
	ROOMY_LANE_SIZE = 8 << 20,
	ROOMY_RING_SIZE = 32 << 20, /* what is written counts against the target's memory */
};

bool ring_set_init(struct ring_set *set, uint64_t buffer_size, struct error *err)
{
	*set = (struct ring_set){ .shape = shared_ring_shape(buffer_size),
				  .event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	tick_clock_init(&set->clock);
	return set->event_fd >= 0 || fail_errno(err, "cannot make an eventfd");
}

uint64_t ring_set_roomy_lane_size(void)
{
	struct ring_shape usual = shared_ring_shape(0);

	return MAX(usual.lane_size, MIN(ROOMY_LANE_SIZE, ROOMY_RING_SIZE / usual.lane_count));
}

bool ring_set_prepare(struct ring_set *set, struct error *err)
{
	return set->next_doorbell || doorbell_open(set->event_fd, &set->next_doorbell, err);
}

bool ring_set_add(struct ring_set *set, int fd, struct shared_ring **out, struct error *err)
{
	if (!ring_set_prepare(set, err) ||
	    !shared_ring_open(fd, set->shape, set->next_doorbell, out, err))
		return false;
	set->next_doorbell = NULL;
	tick_clock_update(&set->clock);
	vector_push(&set->rings, *out);
	return true;
}

uint64_t ring_set_add_news(struct ring_set *set, struct record record)
{
	record.time_ns = clock_now_ns();
	vector_push(&set->news, record);
	return record.time_ns;
}

void ring_set_insert_news(struct ring_set *set, struct record record)
{
	size_t at = set->news.count;

	vector_push(&set->news, record);
	for (; at > set->news_taken && set->news.items[at - 1].time_ns > record.time_ns; at--)
		set->news.items[at] = set->news.items[at - 1];
	set->news.items[at] = record;
}

static void begin_merge(struct ring_set *set)
{
	set->heap.count = 0;
	for (size_t i = 0; i < set->sources.count; i++)
		time_heap_push(&set->heap,
			       (struct timed_source){ set->sources.items[i].next->time_ns, i });
	if (set->news.count)
		time_heap_push(&set->heap, (struct timed_source){ set->news.items->time_ns,
								  set->sources.count });
}

static void drop_old_news(struct ring_set *set)
{
	set->news.count -= set->news_taken;
	if (set->news_taken)
		memmove(set->news.items, set->news.items + set->news_taken,
			set->news.count * sizeof(*set->news.items));
	set->news_taken = 0;
}

/* Whether the stubs would do nothing, though utrace has not said so. */
static bool is_switched_off(const struct ring_set *set, const struct shared_ring *ring)
{
	return ring->doorbell &&
	       (__atomic_load_n(&ring->header->reader, __ATOMIC_RELAXED) & FUTEX_OWNER_DIED ||
		(__atomic_load_n(&ring->header->is_paused, __ATOMIC_RELAXED) && !set->is_paused));
}

uint64_t ring_set_refill(struct ring_set *set)
{
	uint64_t now_ns = clock_now_ns(), complete_ns = now_ns;
	bool has_more = false, is_held_up = false;
	eventfd_t unused;

	eventfd_read(set->event_fd, &unused);
	tick_clock_update(&set->clock);
	drop_old_news(set);
	set->sources.count = 0;
	vector_each(ring, &set->rings) {
		set->was_overwritten |= is_switched_off(set, *ring);
		/* Behind a pager it may be long unread, and its thread counts against ulimit -u. */
		if (!(*ring)->spaces)
			shared_ring_make_inert(*ring);
		for (size_t i = 0; i < set->shape.lane_count; i++) {
			struct lane_reader *reader = &(*ring)->lanes[i];

			reader->has_goroutines = set->has_goroutines;
			lane_reader_fill(reader, &set->clock, now_ns,
					 set->is_final || !(*ring)->spaces);
			/* A reader with records left over has not looked at its lane again. */
			if (reader->has_more || !reader->final_head || !set->is_final)
				complete_ns = MIN(complete_ns, reader->complete_ns);
			has_more |= reader->has_more && !reader->is_held_up;
			is_held_up |= reader->is_held_up && !reader->records.count;
			if (reader->records.count)
				vector_push(
					&set->sources,
					{ *ring, reader, &reader->records.items[reader->taken] });
		}
	}
	if (is_held_up && complete_ns == set->complete_ns)
		usleep(HELD_UP_PAUSE_US);
	if (has_more || is_held_up)
		eventfd_write(set->event_fd, 1);
	begin_merge(set);
	return set->complete_ns = complete_ns;
}

/* What a gap gives is of no use, and does no harm. */
static const struct hit_format *format_of(const struct ring_set *set,
					  const struct lane_record *record)
{
	return &set->formats.items[MIN(record->site, set->formats.count - 1)];
}

/*
 * With thousands of sites, the reader would spend much of its time waiting for their memory. gcc
 * drops the call of a function that only prefetches, so it has to be inlined.
 */
static inline __attribute__((always_inline)) void prefetch_sites(const struct ring_set *set,
								 const struct lane_record *next)
{
	const struct hit_format *far = format_of(set, next + PREFETCH_AHEAD * 2 / 3),
				*near = format_of(set, next + PREFETCH_AHEAD / 3);

	__builtin_prefetch(format_of(set, next + PREFETCH_AHEAD));
	if (far->site) {
		__builtin_prefetch(far->offsets);
		__builtin_prefetch(far->site);
		__builtin_prefetch(&far->site->actions);
	}
	if (near->site) {
		__builtin_prefetch(near->site->actions.items);
		__builtin_prefetch(&near->site->actions.items->exit);
		__builtin_prefetch(near->site->cause);
		__builtin_prefetch((const char *)near->site->cause + CACHE_LINE);
	}
}

static __attribute__((noinline)) struct record *
take_gap(struct ring_set *set, struct shared_ring *ring, const struct lane_record *next)
{
	bool is_end = !next->words && !next->lost;

	ring->rejected += !!next->words;
	set->current =
		(struct record){ is_end ? RECORD_RESUMED : RECORD_LOST, .time_ns = next->time_ns,
				 .lost = next->words ? 1 : next->lost };
	set->is_gap_open = next->words;
	set->was_overwritten |= set->current.lost == LOST_UNKNOWN;
	return &set->current;
}

/* Moves past the next record of the heap's first source, and returns `current`. */
static __attribute__((noinline)) struct record *pass_record(struct ring_set *set,
							    struct lane_source *source)
{
	const struct lane_record *next = source->next++;
	size_t left = source->reader->records.count - ++source->reader->taken;

	if (left)
		time_heap_advance_first(&set->heap, next[1].time_ns);
	else
		time_heap_drop_first(&set->heap);
	if (set->formats.count > CACHED_SITES && left > PREFETCH_AHEAD)
		prefetch_sites(set, next);
	return &set->current;
}

/* From the first source of the heap. NULL if there is nothing to report of it. */
static struct record *take_from_lane(struct ring_set *set, size_t index)
{
	struct lane_source source = set->sources.items[index];
	const struct lane_record *next = source.next;

	pass_record(set, &set->sources.items[index])->time_ns = next->time_ns;

	enum hit_verdict verdict = next->words ? shared_ring_decode(source.ring, &set->formats,
								    next->words, &set->current)
					       : HIT_INVALID;

	if (verdict == HIT_VALID)
		return &set->current;
	return verdict == HIT_INVALID ? take_gap(set, source.ring, next) : NULL;
}

static __attribute__((noinline)) struct record *take_news(struct ring_set *set)
{
	set->current = set->news.items[set->news_taken++];
	if (set->news_taken == set->news.count)
		time_heap_drop_first(&set->heap);
	else
		time_heap_advance_first(&set->heap, set->news.items[set->news_taken].time_ns);
	return &set->current;
}

static inline bool is_any_due(const struct ring_set *set, uint64_t until_ns)
{
	return set->heap.count && set->heap.items->time_ns <= MIN(until_ns, set->complete_ns);
}

static __attribute__((noinline)) struct record *next_of_any(struct ring_set *set, uint64_t until_ns)
{
	struct record *record = NULL;

	if (set->is_gap_open) {
		set->is_gap_open = false;
		set->current.kind = RECORD_RESUMED;
		return &set->current;
	}
	while (!record) {
		const struct timed_source *first = set->heap.items;

		if (is_any_due(set, until_ns))
			record = first->source == set->sources.count
					 ? take_news(set)
					 : take_from_lane(set, first->source);
		else if (set->is_final && set->complete_ns < until_ns)
			ring_set_refill(set); /* the last round goes on to the end */
		else
			break;
	}
	return record;
}

/* The usual hit is taken without a call that returns here, so that no register is saved. */
struct record *ring_set_next(struct ring_set *set, uint64_t until_ns)
{
	if (set->is_gap_open || !is_any_due(set, until_ns) ||
	    set->heap.items->source == set->sources.count)
		return next_of_any(set, until_ns);

	struct lane_source *source = &set->sources.items[set->heap.items->source];
	struct lane_reader *reader = source->reader;
	const struct lane_record *next = source->next;

	if (!shared_ring_decode_usual(source->ring, &set->formats, next, &set->current))
		return next_of_any(set, until_ns);
	set->current.time_ns = next->time_ns;
	if (set->heap.count > 2 || set->formats.count > CACHED_SITES ||
	    reader->taken + 1 == reader->records.count)
		return pass_record(set, source);
	reader->taken++;
	source->next++;
	time_heap_advance_first(&set->heap, next[1].time_ns);
	return &set->current;
}

static bool is_spent(const struct shared_ring *ring)
{
	return !ring->spaces && !ring->writers.count;
}

void ring_set_caught_up(struct ring_set *set, uint64_t read_ns)
{
	size_t kept = 0;

	vector_each(ring, &set->rings) {
		shared_ring_forget_writers(*ring, read_ns);
		if (is_spent(*ring)) {
			set->lost_before += shared_ring_count_lost(*ring);
			shared_ring_free(*ring);
		} else {
			set->rings.items[kept++] = *ring;
		}
	}
	set->rings.count = kept;
	set->heap.count = 0;
}

uint64_t ring_set_count_lost(const struct ring_set *set)
{
	uint64_t lost = set->lost_before;

	vector_each(ring, &set->rings)
		lost += shared_ring_count_lost(*ring);
	return lost;
}

void ring_set_pause(struct ring_set *set, bool is_paused)
{
	set->is_paused = is_paused;
	vector_each(ring, &set->rings)
		__atomic_store_n(&(*ring)->header->is_paused, is_paused, __ATOMIC_RELEASE);
}

void ring_set_say_busy(struct ring_set *set, bool is_busy)
{
	vector_each(ring, &set->rings)
		__atomic_store_n(&(*ring)->header->is_reader_busy, is_busy, __ATOMIC_RELEASE);
}

void ring_set_stop(struct ring_set *set)
{
	vector_each(ring, &set->rings) {
		set->was_overwritten |= is_switched_off(set, *ring);
		shared_ring_make_inert(*ring);
	}
	set->is_final = true;
}

void ring_set_free(struct ring_set *set)
{
	vector_each(ring, &set->rings)
		shared_ring_free(*ring);
	if (set->next_doorbell)
		doorbell_close(TAKE(set->next_doorbell));
	close_by_scope(&set->event_fd);
	vector_free(&set->heap);
	vector_free(&set->formats);
	vector_free(&set->rings);
	vector_free(&set->news);
	vector_free(&set->sources);
}

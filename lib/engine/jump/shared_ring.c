// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/shared_ring.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "base/clock.h"
#include "process/proc.h"

enum {
	DEFAULT_LANE_SIZE = 2 << 20,
	STACKS_LANE_SIZE = 16 << 20,
	STACKS_RING_SIZE = 128 << 20,
	MAX_STRANGERS = 1 << 16,
};

struct ring_shape shared_ring_shape(uint64_t buffer_size)
{
	struct ring_shape shape = { MIN_LANE_SIZE, .lane_count = 1 };

	while (shape.lane_size < (buffer_size ?: DEFAULT_LANE_SIZE))
		shape.lane_size *= 2;
	while (shape.lane_count < MIN(MAX_LANES, (unsigned)get_nprocs()))
		shape.lane_count *= 2;
	return shape;
}

/* The memory counts as the target's. */
uint64_t shared_ring_size_for_stacks(void)
{
	return MIN(STACKS_LANE_SIZE, STACKS_RING_SIZE / shared_ring_shape(0).lane_count);
}

bool shared_ring_open(int fd, struct ring_shape shape, struct doorbell *doorbell,
		      struct shared_ring **out, struct error *err)
{
	void *memory =
		mmap(NULL, shared_ring_size(shape), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return fail_errno(err, "utrace cannot map a ring of %zu bytes (lower -b)",
				  shared_ring_size(shape));

	struct shared_ring *ring = NEW(struct shared_ring);

	ring->header = memory;
	ring->shape = shape;
	ring->stacks.table = &ring->header->walk_table;
	for (size_t i = 0; i < shape.lane_count; i++)
		ring->lanes[i] = (struct lane_reader){
			.lane = &ring->header->lanes[i],
			.bytes = (uint8_t *)memory + ring_lane_offset(shape.lane_size, i),
			.size = shape.lane_size,
		};
	ring->doorbell = doorbell;
	doorbell_connect(doorbell, ring->header);
	*out = ring;
	return true;
}

void shared_ring_make_inert(struct shared_ring *ring)
{
	if (ring->doorbell)
		doorbell_close(TAKE(ring->doorbell));
}

static void free_writer(struct ring_writer *writer)
{
	stack_reader_free_pending(writer->stacks);
	free(writer);
}

void shared_ring_free(struct shared_ring *ring)
{
	shared_ring_make_inert(ring);
	munmap(ring->header, shared_ring_size(ring->shape));
	for (size_t i = 0; i < ring->shape.lane_count; i++)
		lane_reader_free(&ring->lanes[i]);
	map_each(slot, &ring->writers) {
		for (struct ring_writer *writer = slot->value, *next; writer; writer = next) {
			next = writer->next;
			free_writer(writer);
		}
	}
	map_free(&ring->writers);
	vector_free(&ring->loads);
	stack_reader_free(&ring->stacks);
	vector_free(&ring->ended);
	free(ring);
}

bool shared_ring_add_load(struct shared_ring *ring, struct file_load load, unsigned *number)
{
	for (*number = 0; *number < ring->loads.count; ++*number) {
		const struct file_load *known = &ring->loads.items[*number];

		if (known->binary == load.binary && known->bias == load.bias)
			return true;
	}
	if (*number >> LOAD_BITS)
		return false;
	vector_push(&ring->loads, load);
	return true;
}

void shared_ring_inherit(struct shared_ring *ring, const struct shared_ring *old)
{
	vector_each(load, &old->loads)
		vector_push(&ring->loads, *load);
	vector_each(layout, &old->stacks.layouts)
		stack_reader_add_layout(&ring->stacks, layout);
}

static struct ring_writer *find_live(const struct shared_ring *ring, uint32_t key, pid_t tid)
{
	struct ring_writer *writer = map_get(&ring->writers, key);

	while (writer && (writer->tid != tid || writer->end_ns))
		writer = writer->next;
	return writer;
}

void shared_ring_add_writer(struct shared_ring *ring, uint32_t key, struct ring_writer writer)
{
	struct ring_writer *known = find_live(ring, key, writer.tid);

	ring->recent[key % RECENT_WRITERS].key = 0;
	writer.start_ns = known ? known->start_ns : clock_now_ns();
	writer.stacks = known ? known->stacks : NULL;
	writer.next = known ? known->next : map_get(&ring->writers, key);
	if (!known)
		map_put(&ring->writers, key, known = NEW(struct ring_writer));
	*known = writer;
}

void shared_ring_end_writer(struct shared_ring *ring, uint32_t key, pid_t tid, uint64_t time_ns)
{
	struct ring_writer *writer = find_live(ring, key, tid);

	if (!writer)
		return;
	writer->end_ns = time_ns;
	vector_push(&ring->ended, key);
}

/* Returns whether one that has ended is left. */
static bool forget_ended(struct shared_ring *ring, uint32_t key, uint64_t read_ns)
{
	struct ring_writer *first = map_take(&ring->writers, key);
	bool has_ended = false;

	ring->recent[key % RECENT_WRITERS].key = 0;
	for (struct ring_writer **link = &first, *writer; (writer = *link);) {
		if (writer->end_ns && writer->end_ns < read_ns) {
			*link = writer->next;
			free_writer(writer);
		} else {
			has_ended |= writer->end_ns != 0;
			link = &writer->next;
		}
	}
	if (first)
		map_put(&ring->writers, key, first);
	return has_ended;
}

void shared_ring_forget_writers(struct shared_ring *ring, uint64_t read_ns)
{
	size_t kept = 0;

	vector_each(key, &ring->ended) {
		if (forget_ended(ring, *key, read_ns))
			ring->ended.items[kept++] = *key;
	}
	ring->ended.count = kept;
}

/* Of those with one key, the only one that was there at that time; or NULL. */
static struct ring_writer *writer_at(struct ring_writer *first, uint64_t time_ns)
{
	struct ring_writer *found = NULL;

	if (!first || !first->next)
		return first;
	for (struct ring_writer *writer = first; writer; writer = writer->next) {
		if (time_ns < writer->start_ns || (writer->end_ns && time_ns > writer->end_ns))
			continue;
		if (found)
			return NULL;
		found = writer;
	}
	return found;
}

/* An id from another PID namespace is looked for among the process's threads. 0 if none has it. */
static pid_t thread_known_as(pid_t pid, pid_t own_tid)
{
	AUTO(vector_free) pid_vector threads = { 0 };

	proc_list_threads(pid, &threads);
	vector_each(tid, &threads) {
		if (proc_own_tid(*tid) == own_tid)
			return *tid;
	}
	return 0;
}

/* One that has ended already is taken for a thread of the process that was let go. */
static struct ring_writer *meet_stranger(struct shared_ring *ring, uint32_t key)
{
	pid_t tid = (pid_t)(key & TID_MASK);

	if (!ring->let_go || !(key & IS_OWN_TID) || ring->writers.count > MAX_STRANGERS ||
	    key == ring->unknown_key)
		return NULL;
	if (ring->has_other_ids && !(tid = thread_known_as(ring->let_go, tid))) {
		ring->unknown_key = key;
		return NULL;
	}

	long pid = proc_status_number(tid, "Tgid");

	shared_ring_add_writer(
		ring, key, (struct ring_writer){ pid > 0 ? (pid_t)pid : ring->let_go, .tid = tid });
	return map_get(&ring->writers, key);
}

static __attribute__((noinline)) enum hit_verdict find_writer(struct shared_ring *ring,
							      uint32_t key, struct record *out)
{
	struct ring_writer *first = map_get(&ring->writers, key) ?: meet_stranger(ring, key);
	const struct ring_writer *writer = writer_at(first, out->time_ns);

	if (!writer || writer->is_ignored)
		return writer ? HIT_IGNORED : HIT_INVALID;
	out->pid = writer->pid;
	out->tid = writer->tid;
	if (writer == first && !writer->next)
		ring->recent[key % RECENT_WRITERS] =
			(struct recent_writer){ key | IS_FINISHED, writer->pid, writer->tid };
	return HIT_VALID;
}

static inline enum hit_verdict name_writer(struct shared_ring *ring, uint32_t key,
					   struct record *out)
{
	return shared_ring_name_recent(ring, key, out) ? HIT_VALID : find_writer(ring, key, out);
}

static inline struct ring_writer *writer_of(struct shared_ring *ring, const uint64_t *words,
					    uint64_t time_ns)
{
	uint32_t key = words[0] & (IS_OWN_TID | TID_MASK);

	return writer_at(map_get(&ring->writers, key) ?: meet_stranger(ring, key), time_ns);
}

/* If its writer is not known, the hit that follows is counted as lost. */
static __attribute__((noinline)) enum hit_verdict
add_stack_part(struct shared_ring *ring, const uint64_t *words, uint64_t time_ns)
{
	struct ring_writer *writer = writer_of(ring, words, time_ns);

	return !writer || stack_reader_add_part(&writer->stacks, words + HEAD_WORDS,
						lane_record_size(words[0]) - HEAD_WORDS)
		       ? HIT_IGNORED
		       : HIT_INVALID;
}

static __attribute__((noinline)) enum hit_verdict
add_stack(struct shared_ring *ring, const uint64_t *words, struct record *out)
{
	const struct ring_writer *writer = writer_of(ring, words, out->time_ns);

	if (!writer)
		return HIT_INVALID;
	stack_reader_complete(&ring->stacks, writer->stacks,
			      words[1] & (UINT64_MAX >> CHECKSUM_BITS), out);
	return name_writer(ring, words[0] & (IS_OWN_TID | TID_MASK), out);
}

enum hit_verdict shared_ring_decode(struct shared_ring *ring, const hit_format_vector *formats,
				    const uint64_t *words, struct record *out)
{
	size_t index = words[1] & GAP_SITE;

	if (index == STACK_SITE)
		return add_stack_part(ring, words, out->time_ns);
	if (!shared_ring_decode_site(ring, formats, index, words, out))
		return HIT_INVALID;
	if (out->hit.site->has_stack)
		return add_stack(ring, words, out);
	return name_writer(ring, words[0] & (IS_OWN_TID | TID_MASK), out);
}

uint64_t shared_ring_count_lost(const struct shared_ring *ring)
{
	uint64_t lost = ring->rejected;

	for (size_t i = 0; i < ring->shape.lane_count; i++)
		lost += lane_reader_count_lost(&ring->lanes[i]);
	return lost;
}

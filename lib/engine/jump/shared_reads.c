// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/shared_reads.h"

#include <sys/param.h>

enum {
	MAX_GAP = 128, /* far less than a page, so no page is touched that no fetch wants */
	MAX_SIZE = UINT8_MAX * WORD,
};

#define MAX_OFFSET ((int64_t)1 << 56)

/* Offsets from a pointer. */
struct extent {
	int64_t start;
	int64_t end;
};

/* A string is read only as far as its end, and the stack's top needs no system call. */
static bool can_share(const struct fetch *fetch, unsigned load)
{
	return load < fetch->loads && !(fetch->ends_at_zero && load + 1 == fetch->loads) &&
	       (load || fetch->reg != arch.stack_register) && !base_is_thread_local(fetch->reg) &&
	       !fetch->index.scale && fetch->offsets[load] > -MAX_OFFSET &&
	       fetch->offsets[load] < MAX_OFFSET;
}

static bool has_same_pointer(const struct fetch *a, const struct fetch *b, unsigned load)
{
	return a->reg == b->reg &&
	       (a->reg != REMEMBERED_WORD ||
		(a->key == b->key && a->stack_delta == b->stack_delta)) &&
	       memcmp(a->offsets, b->offsets, load * sizeof(*a->offsets)) == 0;
}

static struct extent extent_of(const struct fetch *fetch, unsigned load)
{
	int64_t words = load + 1 == fetch->loads ? fetch->block_words ?: 1 : 1;

	return (struct extent){ fetch->offsets[load], fetch->offsets[load] + words * WORD };
}

static bool widen(struct extent *extent, struct extent other)
{
	struct extent both = { MIN(extent->start, other.start), MAX(extent->end, other.end) };

	if (other.start > extent->end + MAX_GAP || extent->start > other.end + MAX_GAP ||
	    both.end - both.start > MAX_SIZE)
		return false;
	*extent = both;
	return true;
}

/* Takes the waiting fetches whose load lies near that of `first`. False if there is no other. */
static bool gather(const struct site *site, const struct fetch *first, unsigned load,
		   bool *is_waiting, struct fetch *out)
{
	struct extent extent = extent_of(first, load);
	size_t count = 0;

	for (size_t before = SIZE_MAX; before != count;) {
		before = count;
		for (size_t i = 0; i < site->fetches.count; i++) {
			const struct fetch *fetch = &site->fetches.items[i];

			if (is_waiting[i] && has_same_pointer(first, fetch, load) &&
			    widen(&extent, extent_of(fetch, load))) {
				is_waiting[i] = false;
				count++;
			}
		}
	}
	*out = *first;
	out->loads = load + 1;
	out->offsets[load] = extent.start;
	out->block_words = howmany(extent.end - extent.start, WORD);
	out->ends_at_zero = false;
	out->key = first->reg == REMEMBERED_WORD ? first->key : 0;
	return count > 1;
}

const struct shared_reads *shared_reads_plan(const struct site *site, const bool *has_status,
					     size_t max_count, size_t max_words,
					     struct arena *arena)
{
	AUTO(vector_free) VECTOR(struct shared_read) reads = { 0 };
	bool is_waiting[UINT8_MAX];
	size_t count = site->fetches.count, words = 0;

	for (unsigned load = 0; load < MAX_LOADS && count <= COUNT_OF(is_waiting); load++) {
		for (size_t i = 0; i < count; i++)
			is_waiting[i] = has_status[i] && can_share(&site->fetches.items[i], load);
		for (size_t i = 0; i < count && reads.count < max_count; i++) {
			struct fetch fetch;

			if (!is_waiting[i] ||
			    !gather(site, &site->fetches.items[i], load, is_waiting, &fetch))
				continue;

			size_t status_at = words + (fetch.reg == REMEMBERED_WORD);

			if (status_at + 1 + fetch.block_words > max_words)
				continue;
			vector_push(&reads, { fetch, status_at });
			words = status_at + 1 + fetch.block_words;
		}
	}
	if (!reads.count)
		return NULL;

	size_t size = reads.count * sizeof(*reads.items);
	struct shared_reads *kept = arena_alloc(arena, sizeof(*kept) + size);

	kept->count = reads.count;
	kept->words = words;
	memcpy(kept->items, reads.items, size);
	return kept;
}

bool shared_reads_find(const struct shared_reads *reads, const struct fetch *fetch,
		       size_t status_at, struct shared_source *out)
{
	for (size_t i = reads ? reads->count : 0; i--;) {
		const struct shared_read *read = &reads->items[i];
		unsigned load = read->fetch.loads - 1;

		if (read->status_at >= status_at || !can_share(fetch, load) ||
		    !has_same_pointer(&read->fetch, fetch, load))
			continue;

		struct extent has = extent_of(&read->fetch, load), wants = extent_of(fetch, load);

		if (wants.start >= has.start && wants.end <= has.end) {
			*out = (struct shared_source){ .distance = status_at - read->status_at,
						       .skip = wants.start - has.start,
						       .load = load };
			return true;
		}
	}
	return false;
}

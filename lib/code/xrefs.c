// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/xrefs.h"

#include <sys/param.h>

#include "arch/skim.h"

enum {
	CHUNK = 256 << 10,
	SHORT_JUMP_REACH = 130,
};

static void scan(struct binary *binary, arch_reference_fn *found, void *context)
{
	AUTO(free) uint8_t *code = memory_zeroed(CHUNK + SCAN_SLACK);
	struct scan state = { .found = found, .context = context };

	vector_each(segment, &binary->segments) {
		struct range vaddrs = segment->vaddrs;

		for (uint64_t at = vaddrs.start; segment->is_code && at < vaddrs.end; at += CHUNK) {
			size_t size = MIN(vaddrs.end - at, CHUNK + MAX_INSTRUCTION_SIZE);

			if (binary_read(binary, at, code, size))
				arch_scan(&state, code, MIN(size, CHUNK), at);
		}
	}
}

struct xref_filter {
	const struct map *targets;
	xref_vector *out;
};

static void collect(void *context, uint64_t from, uint64_t to, bool is_jump)
{
	struct xref_filter *filter = context;

	(void)is_jump;
	if (map_get(filter->targets, to))
		vector_push(filter->out, { from, to });
}

void xrefs_find(struct binary *binary, const struct map *targets, xref_vector *out)
{
	if (targets->count)
		scan(binary, collect, &(struct xref_filter){ targets, out });
}

static void collect_all(void *context, uint64_t from, uint64_t to, bool is_jump)
{
	(void)is_jump;
	vector_push((xref_vector *)context, { from, to });
}

static int compare_targets(const void *left, const void *right)
{
	const struct xref *a = left, *b = right;

	return ORDER(a->to_vaddr, b->to_vaddr) ?: ORDER(a->from_vaddr, b->from_vaddr);
}

static void by_target_build(struct binary *binary, void *index)
{
	scan(binary, collect_all, index);
	vector_sort((xref_vector *)index, compare_targets);
}

void xrefs_find_indexed(struct binary *binary, uint64_t vaddr, size_t limit, xref_vector *out)
{
	static const struct index_kind kind = { sizeof(xref_vector), by_target_build, vector_free };
	const xref_vector *all = binary_index(binary, &kind);

	for (size_t i = vector_bisect(all, it->to_vaddr < vaddr);
	     i < all->count && all->items[i].to_vaddr == vaddr && limit--; i++)
		vector_push(out, all->items[i]);
}

bool xrefs_find_short(const struct binary *binary, uint64_t vaddr, xref_vector *out)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);
	uint8_t code[2 * SHORT_JUMP_REACH];

	if (!segment)
		return false;

	uint64_t start = vaddr - MIN(vaddr - segment->vaddrs.start, SHORT_JUMP_REACH);
	uint64_t end = vaddr + MIN(segment->vaddrs.end - vaddr, SHORT_JUMP_REACH);

	if (!binary_read(binary, start, code, end - start))
		return false;
	for (uint64_t from = start; from + 1 < end; from++) {
		if (arch_short_jump_target(code + (from - start), from) == vaddr)
			vector_push(out, { from, vaddr });
	}
	return true;
}

void xrefs_count(const xref_vector *xrefs, struct map *counts)
{
	vector_each(xref, xrefs)
		map_put(counts, xref->to_vaddr,
			(void *)((uintptr_t)map_get(counts, xref->to_vaddr) + 1));
}

/* A bit for each byte of code; beyond the largest, everything counts as reached. */
#define MAX_SPAN ((uint64_t)4 << 30)

struct reach_index {
	struct range vaddrs;
	uint8_t *bits;
};

static void mark(void *context, uint64_t from, uint64_t to, bool is_jump)
{
	struct reach_index *index = context;
	uint64_t bit = to - index->vaddrs.start;

	(void)from;
	if (is_jump && range_has(index->vaddrs, to))
		index->bits[bit / 8] |= 1 << bit % 8;
}

static void reach_build(struct binary *binary, void *memory)
{
	struct reach_index *index = memory;
	uint64_t start = UINT64_MAX, end = 0;

	vector_each(segment, &binary->segments) {
		if (segment->is_code) {
			start = MIN(start, segment->vaddrs.start);
			end = MAX(end, segment->vaddrs.end);
		}
	}
	if (start >= end)
		return;
	index->vaddrs = (struct range){ start, MIN(end, start + MAX_SPAN) };
	index->bits = memory_zeroed((index->vaddrs.end - start) / 8 + 1);
	scan(binary, mark, index);
}

static void reach_free(void *memory)
{
	free(((struct reach_index *)memory)->bits);
}

bool xrefs_may_reach(struct binary *binary, uint64_t vaddr)
{
	static const struct index_kind kind = { sizeof(struct reach_index), reach_build,
						reach_free };
	const struct reach_index *index = binary_index(binary, &kind);
	uint64_t bit = vaddr - index->vaddrs.start;

	return !range_has(index->vaddrs, vaddr) || (index->bits[bit / 8] >> bit % 8 & 1);
}

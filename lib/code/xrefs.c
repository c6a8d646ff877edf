// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/xrefs.h"

#include <sys/param.h>

#include "arch/arch.h"

enum {
	CHUNK = 256 << 10
};

static void scan(struct binary *binary, arch_reference_fn *found, void *context)
{
	AUTO(free) uint8_t *code = memory_zeroed(CHUNK + LONGEST_INSTRUCTION);
	struct scan state = { .found = found, .context = context };

	vector_each(segment, &binary->segments) {
		struct range vaddrs = segment->vaddrs;

		for (uint64_t at = vaddrs.start; segment->is_code && at < vaddrs.end; at += CHUNK) {
			size_t size = MIN(vaddrs.end - at, CHUNK + LONGEST_INSTRUCTION);

			if (binary_read(binary, at, code, size))
				arch_scan(&state, code, MIN(size, CHUNK), at);
		}
	}
}

struct query {
	const struct map *targets;
	xref_vector *out;
};

static void collect(void *context, uint64_t from, uint64_t to, bool is_jump)
{
	struct query *query = context;

	(void)is_jump;
	if (map_get(query->targets, to))
		vector_push(query->out, { from, to });
}

void xrefs_find(struct binary *binary, const struct map *targets, xref_vector *out)
{
	if (targets->count)
		scan(binary, collect, &(struct query){ targets, out });
}

void xrefs_count(const xref_vector *references, struct map *counts)
{
	vector_each(reference, references)
		map_put(counts, reference->to_vaddr,
			(void *)((uintptr_t)map_get(counts, reference->to_vaddr) + 1));
}

/* A bit for each byte of code; beyond the largest, everything counts as reached. */
#define LARGEST_SPAN ((uint64_t)4 << 30)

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
	index->vaddrs = (struct range){ start, MIN(end, start + LARGEST_SPAN) };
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

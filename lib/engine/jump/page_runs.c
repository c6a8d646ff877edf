// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/page_runs.h"

#include <sys/param.h>

#include "arch/skim.h"

enum {
	/* Copying this much costs about as much as a call. */
	MAX_GAP = 64 << 10,
	/* With more patches than this, all of a segment's are one run. */
	MAX_PATCHES_DECODED = 1024,
};

static int compare_spans(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return ORDER(a->start, b->start);
}

static bool is_inside_patch(const patch_vector *patches, uint64_t vaddr)
{
	size_t after = vector_bisect(patches, it->vaddr < vaddr);

	return after && vaddr < patches->items[after - 1].vaddr + patches->items[after - 1].size;
}

/* A branch into the middle of a window has to be gone by the time that the window is there. */
static struct range span_with_targets(const struct binary *binary, const patch_vector *patches,
				      const struct patch *patch)
{
	const struct segment *segment = binary_segment_at(binary, patch->vaddr);
	struct range span = { patch->vaddr, patch->vaddr + patch->size };
	uint8_t code[MAX_PATCH_SIZE + MAX_INSTRUCTION_SIZE];
	size_t size = MIN(sizeof(code), segment->vaddrs.end - patch->vaddr);
	struct skimmed step;

	if (!binary_read(binary, patch->vaddr, code, size))
		return span;
	for (size_t at = 0;
	     at < patch->size && arch_skim(code + at, size - at, patch->vaddr + at, &step);
	     at += step.length) {
		if (!range_has(segment->vaddrs, step.target) ||
		    !is_inside_patch(patches, step.target))
			continue;
		span.start = MIN(span.start, step.target);
		span.end = MAX(span.end, step.target + 1);
	}
	return span;
}

/* Neighbouring pages are always one run, and a hop reaches no further. */
static bool join_spans(const struct binary *binary, const range_vector *spans, uint64_t max_gap,
		       page_run_vector *out)
{
	const struct segment *last_segment = NULL;
	uint64_t page = getpagesize();

	vector_each(span, spans) {
		const struct segment *segment = binary_segment_at(binary, span->start);
		struct range pages = { span->start / page * page, roundup(span->end, page) };

		if (!segment)
			return false;
		if (segment == last_segment &&
		    pages.start <= vector_last(out)->vaddrs.end + max_gap)
			vector_last(out)->vaddrs.end = MAX(vector_last(out)->vaddrs.end, pages.end);
		else
			vector_push(out, { pages, pages.start - segment->vaddrs.start +
							  segment->file_offset });
		last_segment = segment;
	}
	return true;
}

/* Then they are one run, wherever their branches lead. */
static bool leave_no_page_out(const patch_vector *patches)
{
	uint64_t page = getpagesize();

	for (size_t i = 1; i < patches->count; i++) {
		if (patches->items[i].vaddr / page > patches->items[i - 1].vaddr / page + 1)
			return false;
	}
	return true;
}

bool page_runs_find(const struct binary *binary, const patch_vector *patches, size_t max_runs,
		    page_run_vector *out)
{
	AUTO(vector_free) range_vector spans = { 0 };
	bool has_many = patches->count > MAX_PATCHES_DECODED || leave_no_page_out(patches);
	uint64_t page = getpagesize();

	vector_each(patch, patches) {
		const struct segment *segment = binary_segment_at(binary, patch->vaddr);
		struct range span = { patch->vaddr, patch->vaddr + patch->size };

		if (!segment || !segment->is_code || span.end > roundup(segment->vaddrs.end, page))
			return false;
		/* A window that goes on in the next patch could not be decoded piece by piece. */
		has_many |= patch->size == MAX_PATCH_SIZE;
		vector_push(&spans, has_many ? span : span_with_targets(binary, patches, patch));
	}
	if (patches->count <= MAX_PATCHES_DECODED)
		vector_sort(&spans, compare_spans);
	for (uint64_t gap = has_many ? UINT32_MAX : 0;; gap = gap ? 2 * gap : page) {
		out->count = 0;
		if (!join_spans(binary, &spans, gap, out))
			return false;
		if (out->count <= max_runs || gap >= MAX_GAP)
			return true;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/code_image.h"

#include <sys/param.h>

#include "arch/skim.h"
#include "binary/sections.h"

enum {
	MAX_SPAN = 1 << 30,
	MAX_HOLES = 64 << 20,
};

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return ORDER(a->start, b->start);
}

static void find_sections(struct binary *binary, range_vector *out)
{
	for (struct section section = { 0 }; section_next(binary->elf, &section);) {
		uint64_t start = section.header.sh_addr, size = section.header.sh_size;
		const struct segment *segment = binary_segment_at(binary, start);

		if ((section.header.sh_flags & SHF_EXECINSTR) && size && segment &&
		    segment->is_code)
			vector_push(out, { start, start + MIN(size, segment->vaddrs.end - start) });
	}
	if (!out->count) {
		vector_each(segment, &binary->segments) {
			if (segment->is_code && segment->vaddrs.start < segment->vaddrs.end)
				vector_push(out, segment->vaddrs);
		}
	}
	vector_sort(out, compare_ranges);
}

bool code_image_read(struct binary *binary, struct code_image *out)
{
	*out = (struct code_image){ .binary = binary };
	find_sections(binary, &out->sections);
	if (!out->sections.count)
		return false;
	for (size_t i = 1; i < out->sections.count; i++) {
		if (out->sections.items[i].start < out->sections.items[i - 1].end)
			return false;
	}
	out->vaddrs =
		(struct range){ out->sections.items->start, vector_last(&out->sections)->end };

	uint64_t span = out->vaddrs.end - out->vaddrs.start;

	if (span > MAX_SPAN || span > (uint64_t)binary->size + MAX_HOLES)
		return false;
	out->bytes = memory_zeroed(span + SCAN_SLACK);
	vector_each(section, &out->sections) {
		if (!binary_read(binary, section->start,
				 out->bytes + (section->start - out->vaddrs.start),
				 section->end - section->start))
			return false;
	}
	return true;
}

void code_image_free(struct code_image *image)
{
	vector_free(&image->sections);
	free(TAKE(image->bytes));
}

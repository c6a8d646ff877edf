// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/side_entries.h"

#include "arch/skim.h"
#include "code/entry_points.h"

struct side_search {
	struct range vaddrs;
	side_entry_vector *out;
};

static void note_branch(void *context, uint64_t from, uint64_t to, enum mention_kind kind)
{
	const struct side_search *search = context;

	if (kind == MENTION_BRANCH && range_has(search->vaddrs, to))
		vector_push(search->out, { from, to });
}

bool side_entries_find(const struct code_image *image, struct range vaddrs, side_entry_vector *out)
{
	const struct entry_points *points = entry_points_of(image);
	struct side_search search = { vaddrs, out };

	if (!points || vaddrs.start < points->vaddrs.start || vaddrs.end > points->vaddrs.end)
		return false;
	for (uint64_t at = vaddrs.start; at < vaddrs.end; at++) {
		if (entry_points_is_taken(points, at) || entry_points_is_case(points, at))
			vector_push(out, { 0, at });
	}
	vector_each(section, &image->sections)
		arch_scan_mentions(&(struct mention_scan){ note_branch, .context = &search },
				   code_image_at(image, section->start),
				   section->end - section->start, section->start);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/false_branches.h"

/*
 * Data after a call that never returns puts the decoding out of step. The code that it then hides
 * has a way to it, which seems to lead into an instruction.
 */
static bool is_in_step(const struct code_map *map, const struct code_unit *unit)
{
	for (uint64_t at = unit->vaddrs.start; at < unit->body_end; at++) {
		if ((*code_map_mark(map, at) & BYTE_INSIDE) &&
		    ((*code_map_mark(map, at) & BYTE_BRANCHED) || code_map_is_entered(map, at)))
			return false;
	}
	return !code_map_state(map, unit)->is_opaque;
}

/* Whether `from` lies within an instruction that surely runs whole, and that does not go `to`. */
static bool is_false(struct code_map *map, uint64_t from, uint64_t to)
{
	const struct code_unit *unit = range_find(&map->points->units, from);
	uint64_t start = from;
	struct skimmed step;

	if (from >= unit->body_end)
		return false;
	code_map_decode_around(map, unit);
	while (start > unit->vaddrs.start &&
	       (*code_map_mark(map, start) & ~BYTE_LAST) == BYTE_INSIDE)
		start--;

	uint8_t mark = *code_map_mark(map, start) & (BYTE_START | BYTE_FIXED | BYTE_UNSURE);

	/* A real branch may have prefixes. */
	return mark == BYTE_START && start < from && code_map_skim(map, start, &step) &&
	       step.target != to && is_in_step(map, unit);
}

void false_branches_dismiss(struct code_map *map, const struct code_unit *unit)
{
	const struct entry_points *points = map->points;
	const struct branch *branches = points->branches.items;
	uint64_t base = points->vaddrs.start;
	size_t i = vector_bisect(&points->branches, base + it->to < unit->vaddrs.start);

	while (i < points->branches.count && base + branches[i].to < unit->vaddrs.end) {
		uint32_t to = branches[i].to;
		/* If nothing runs on into it, there is some way to it after all. */
		bool are_all_false = code_map_falls_into(map, base + to) &&
				     !entry_points_is_taken(points, base + to);

		for (; i < points->branches.count && branches[i].to == to; i++)
			are_all_false =
				are_all_false && is_false(map, base + branches[i].from, base + to);
		map->false_bits[to / 8] |= are_all_false << to % 8;
	}
}

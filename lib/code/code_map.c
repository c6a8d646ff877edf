// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/code_map.h"

#include "code/false_branches.h"
#include "code/unit_walk.h"
#include "code/unnamed_code.h"

bool code_map_open(struct binary *binary, struct code_map *out)
{
	*out = (struct code_map){ 0 };
	if (!code_image_read(binary, &out->image) || !(out->points = entry_points_of(&out->image)))
		return false;
	out->fixed = fixed_code_of(binary);
	out->marks = memory_zeroed(out->image.vaddrs.end - out->image.vaddrs.start + 1);
	out->false_bits = memory_zeroed((out->image.vaddrs.end - out->image.vaddrs.start) / 8 + 1);
	out->states = memory_zeroed(out->points->units.count * sizeof(*out->states));
	return true;
}

void code_map_free(struct code_map *map)
{
	code_image_free(&map->image);
	free(map->marks);
	free(map->false_bits);
	free(map->states);
	vector_free(&map->branches);
	vector_free(&map->known);
}

/* What is within reach of the unit may be entered from as far again. */
void code_map_decode_around(struct code_map *map, const struct code_unit *unit)
{
	const struct code_unit *near = unit, *last = vector_last(&map->points->units);
	const uint64_t reach = 2 * (uint64_t)SHORT_REACH;

	while (near > map->points->units.items && near[-1].vaddrs.end + reach > unit->vaddrs.start)
		near--;
	for (; near <= last && near->vaddrs.start < unit->vaddrs.end + reach; near++) {
		if (!code_map_state(map, near)->is_decoded)
			unit_walk(map, near);
	}
}

void code_map_prepare(struct code_map *map, uint64_t vaddr)
{
	const struct code_unit *unit = range_find(&map->points->units, vaddr);

	if (!unit || code_map_state(map, unit)->is_prepared)
		return;
	code_map_state(map, unit)->is_prepared = true;
	code_map_decode_around(map, unit);
	false_branches_dismiss(map, unit);
}

struct known_span code_map_known_past_body(const struct code_map *map, const struct code_unit *unit)
{
	struct range rest = { unit->body_end, unit->vaddrs.end };
	size_t first = vector_bisect(&map->known, *it < rest.start);
	size_t end = vector_bisect(&map->known, *it < rest.end);

	if (first == end ||
	    !unnamed_code_is_sound(map->image.binary, rest, code_image_at(&map->image, rest.start)))
		return (struct known_span){ 0 };
	return (struct known_span){ map->known.items + first, end - first };
}

struct rest_scan {
	struct code_map *map;
	struct range rest;
};

static void note_rest_branch(void *context, uint64_t from, uint64_t to, enum mention_kind kind)
{
	const struct rest_scan *scan = context;

	if (kind == MENTION_BRANCH && range_has(scan->rest, to) &&
	    (*code_map_mark(scan->map, from) & (BYTE_START | BYTE_UNSURE)) != BYTE_START)
		*code_map_mark(scan->map, to) |= BYTE_ENTERED;
}

void code_map_scan_past_body(struct code_map *map, const struct code_unit *unit)
{
	struct rest_scan scan = { map, { unit->body_end, unit->vaddrs.end } };

	arch_scan_mentions(&(struct mention_scan){ note_rest_branch, .context = &scan },
			   code_image_at(&map->image, scan.rest.start),
			   scan.rest.end - scan.rest.start, scan.rest.start);
}

struct local_branches code_map_branches_to(struct code_map *map, const struct code_unit *unit,
					   uint64_t vaddr)
{
	struct unit_state *state = code_map_state(map, unit);
	uint64_t to = vaddr - map->image.vaddrs.start;

	if (!state->branch_count)
		return (struct local_branches){ 0 };

	struct {
		struct branch *items;
		size_t count;
	} all = { map->branches.items + state->first_branch, state->branch_count };

	if (!state->is_sorted)
		vector_sort(&all, branch_compare);
	state->is_sorted = true;

	size_t first = vector_bisect(&all, it->to < to), end = vector_bisect(&all, it->to <= to);

	return (struct local_branches){ all.items + first, end - first };
}

bool code_map_effects(const struct code_map *map, uint64_t vaddr, struct instruction *step,
		      struct effects *effects)
{
	const uint8_t *code = code_image_at(&map->image, vaddr);

	if (!arch_decode(code, map->image.vaddrs.end - vaddr, vaddr, step))
		return false;
	arch_effects(code, step, effects);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the flow reaches from a function's entry, or from an instruction that the caller vouches
 * for, is surely code. The rest is decoded too, for the branches that it may have, but is unsure
 * unless a table or the unwinder is seen to lead to it: it may be data.
 */
#include "code/unit_walk.h"

#include <sys/param.h>

#include "arch/thunk.h"
#include "code/cfg.h"

enum {
	MAX_LOOK_BACK = 8,
	DATA_ALIGNMENT = 8,
	DECODED = BYTE_START | BYTE_INSIDE | BYTE_DEAD,
};

struct unit_walker {
	struct code_map *map;
	const struct code_unit *unit;
	size_t followed;       /* of the map's branches */
	VECTOR(uint64_t) gaps; /* where walks began that no branch had led to */
	bool has_computed_jump, has_jump_to_sum, has_table, takes_labels;
	bool jumps_outside_body;
	bool has_stray_code; /* in the function, with no known way to it */
	bool has_undecodable, has_exclusive;
};

static void mark_range(struct code_map *map, uint64_t start, uint64_t end, uint8_t mark)
{
	for (uint64_t at = MAX(start, map->image.vaddrs.start);
	     at < MIN(end, map->image.vaddrs.end); at++)
		*code_map_mark(map, at) |= mark;
}

static void mark_entered(struct code_map *map, uint64_t vaddr)
{
	if (!range_has(map->image.vaddrs, vaddr) ||
	    (arch.instruction_size && vaddr % arch.instruction_size))
		return;
	*code_map_mark(map, vaddr) |= BYTE_ENTERED;
	/* What was taken for dead padding runs after all. */
	for (uint8_t *mark = code_map_mark(map, vaddr); *mark & BYTE_DEAD; mark++)
		*mark = (*mark & ~BYTE_DEAD) | BYTE_FIXED;
}

/* The start of the instruction that runs on into this one, or 0. */
static uint64_t previous(const struct unit_walker *walker, uint64_t vaddr)
{
	if (!code_map_falls_into(walker->map, vaddr))
		return 0;
	while (vaddr-- > walker->unit->vaddrs.start) {
		uint8_t mark = *code_map_mark(walker->map, vaddr);

		if (!(mark & BYTE_INSIDE))
			return mark & BYTE_START ? vaddr : 0;
	}
	return 0;
}

static void note_computed_jump(struct unit_walker *walker, uint64_t vaddr)
{
	const struct code_image *image = &walker->map->image;
	size_t starts[MAX_LOOK_BACK], count = 0;
	bool names_code = false;
	struct skimmed step;

	for (uint64_t at = vaddr; count < MAX_LOOK_BACK && (at = previous(walker, at));) {
		starts[count++] = at - image->vaddrs.start;
		names_code |= code_map_skim(walker->map, at, &step) && !step.data_size &&
			      range_has(walker->unit->vaddrs, step.address);
	}

	bool is_sum = arch_jumps_to_sum(image->bytes, vaddr - image->vaddrs.start, starts, count);

	walker->has_computed_jump = true;
	walker->has_jump_to_sum |= is_sum;
	/* Outside known functions, only its use tells a label's address from a function's. */
	walker->takes_labels |= is_sum && names_code;
	walker->jumps_outside_body |= vaddr >= walker->unit->body_end && is_sum;
}

static void note_address(struct unit_walker *walker, uint64_t address)
{
	const struct code_unit *unit = walker->unit;

	if (address > unit->vaddrs.start && address < unit->body_end) {
		walker->takes_labels = true;
		mark_entered(walker->map, address);
	} else if (range_has(unit->vaddrs, address)) {
		mark_entered(walker->map, address);
	}
}

static void note_operands(struct unit_walker *walker, const struct skimmed *step)
{
	if (step->data_size) {
		mark_range(walker->map, step->address, step->address + step->data_size, BYTE_FIXED);
	} else if (step->address) {
		note_address(walker, step->address);
		walker->has_table = walker->has_table ||
				    entry_points_is_table(walker->map->points, step->address);
	}
	if (step->number && walker->map->points->has_fixed_address)
		note_address(walker, step->number);
}

static void fix_known_sequence(struct code_map *map, uint64_t call_end)
{
	const uint8_t *end = code_image_at(&map->image, call_end);
	size_t before = call_end - map->image.vaddrs.start;
	size_t size = arch_sigreturn_size(end, before) ?: arch_cancellation_size(end, before);

	mark_range(map, call_end - size, call_end, BYTE_FIXED);
}

static void note_flow(struct unit_walker *walker, uint64_t vaddr, const struct skimmed *step,
		      bool is_sure)
{
	struct code_map *map = walker->map;
	uint64_t next = vaddr + step->length, base = map->image.vaddrs.start;
	struct skimmed after;

	if (step->flow == FLOW_CALL || step->flow == FLOW_SYSTEM)
		mark_entered(map, next);
	else if (step->flow != FLOW_BRANCH)
		*code_map_mark(map, next - 1) |= BYTE_LAST;
	/* With split stacks, __morestack calls what follows the return after the call of it. */
	if (step->flow == FLOW_CALL && map->fixed->may_split_stacks &&
	    code_map_skim(map, next, &after) && after.flow == FLOW_RETURN)
		mark_entered(map, next + after.length);
	if (step->flow == FLOW_SYSTEM)
		fix_known_sequence(map, next);
	if (step->flow == FLOW_JUMP && step->is_indirect && !step->address)
		note_computed_jump(walker, vaddr);
	if (!step->target)
		return;
	if (!is_sure || step->flow == FLOW_CALL || step->is_pinned ||
	    !range_has(walker->unit->vaddrs, step->target)) {
		mark_entered(map, step->target);
		return;
	}
	*code_map_mark(map, step->target) |= BYTE_BRANCHED;
	vector_push(&map->branches, { step->target - base, vaddr - base });
}

static void mark_instruction(struct code_map *map, uint64_t vaddr, size_t length, bool is_sure)
{
	uint8_t *marks = code_map_mark(map, vaddr);
	uint8_t overlap = marks[0] & (BYTE_INSIDE | BYTE_DEAD);

	marks[0] |= BYTE_START | (is_sure ? 0 : BYTE_UNSURE);
	for (size_t i = 1; i < length; i++) {
		overlap |= marks[i] & DECODED;
		marks[i] |= BYTE_INSIDE;
	}
	if (overlap)
		mark_range(map, vaddr, vaddr + length + 1, BYTE_FIXED);
}

/* Returns where it stopped. */
static uint64_t walk_from(struct unit_walker *walker, uint64_t vaddr, bool is_sure)
{
	struct code_map *map = walker->map;
	const struct code_unit *unit = walker->unit;
	struct skimmed step;

	while (vaddr < unit->vaddrs.end && !(*code_map_mark(map, vaddr) & BYTE_START)) {
		if (!code_map_skim(map, vaddr, &step) || step.length > unit->vaddrs.end - vaddr) {
			*code_map_mark(map, vaddr) |= BYTE_FIXED | BYTE_INSIDE;
			walker->has_undecodable |= is_sure || vaddr < unit->body_end;
			return vaddr + 1;
		}
		mark_instruction(map, vaddr, step.length, is_sure);
		if (step.address || step.number)
			note_operands(walker, &step);
		if (step.flow != FLOW_NEXT)
			note_flow(walker, vaddr, &step, is_sure);
		walker->has_exclusive |= step.exclusive;
		vaddr += step.length;
		if (step.flow == FLOW_JUMP || step.flow == FLOW_RETURN || step.flow == FLOW_STOP)
			break;
		/* A call that ends a function does not return, and one within it may skip data. */
		if (step.flow == FLOW_CALL &&
		    (vaddr == unit->body_end ||
		     (step.target > vaddr && step.target < unit->body_end)))
			is_sure = false;
	}
	return vaddr;
}

static void walk_sure(struct unit_walker *walker, uint64_t vaddr)
{
	struct code_map *map = walker->map;

	walk_from(walker, vaddr, true);
	while (walker->followed < map->branches.count)
		walk_from(walker,
			  map->image.vaddrs.start + map->branches.items[walker->followed++].to,
			  true);
}

static bool is_led_to(const struct code_map *map, uint64_t vaddr)
{
	return code_map_is_entered(map, vaddr) || (*code_map_mark(map, vaddr) & BYTE_BRANCHED);
}

/* Returns the end of the padding there, which it marks, or `vaddr` if there is none. */
static uint64_t skip_padding(struct unit_walker *walker, uint64_t vaddr, const struct skimmed *step)
{
	struct code_map *map = walker->map;

	if (!step->is_padding || code_map_falls_into(map, vaddr) || is_led_to(map, vaddr) ||
	    step->length > walker->unit->vaddrs.end - vaddr)
		return vaddr;
	for (size_t i = 0; i < step->length; i++) {
		if (*code_map_mark(map, vaddr + i) & DECODED)
			return vaddr;
	}
	mark_range(map, vaddr, vaddr + step->length, BYTE_DEAD);
	return vaddr + step->length;
}

/* Data is aligned, and its first bytes may look like the padding before it. */
static void doubt_padding(const struct unit_walker *walker, uint64_t vaddr)
{
	while (vaddr % DATA_ALIGNMENT && vaddr-- > walker->unit->vaddrs.start &&
	       (*code_map_mark(walker->map, vaddr) & BYTE_DEAD))
		*code_map_mark(walker->map, vaddr) |= BYTE_FIXED;
}

/* What alone leads to an instruction that is sure is sure too. */
static void promote(struct code_map *map, uint64_t start, uint64_t end)
{
	if ((*code_map_mark(map, end) & (BYTE_START | BYTE_UNSURE)) != BYTE_START ||
	    !code_map_falls_into(map, end) || is_led_to(map, end))
		return;
	for (uint64_t at = start; at < end; at++)
		*code_map_mark(map, at) &= ~BYTE_UNSURE;
}

/* Whether a table, a branch or the unwinder leads there. An address may as well be data's. */
static bool is_surely_code(const struct unit_walker *walker, uint64_t vaddr)
{
	const struct entry_points *points = walker->map->points;

	return entry_points_has(points, vaddr) &&
	       !(*code_map_mark(walker->map, vaddr) & BYTE_FIXED) &&
	       (!entry_points_is_taken(points, vaddr) ||
		(walker->has_computed_jump && !walker->takes_labels));
}

static void walk_gaps(struct unit_walker *walker)
{
	struct code_map *map = walker->map;
	const struct code_unit *unit = walker->unit;
	struct skimmed step;

	for (uint64_t at = unit->vaddrs.start, end; at < unit->vaddrs.end; at = end) {
		end = at + 1;
		if (*code_map_mark(map, at) & DECODED)
			continue;

		bool is_decoded = code_map_skim(map, at, &step), is_inside = at < unit->body_end;

		if (is_decoded && (end = skip_padding(walker, at, &step)) > at)
			continue;
		if (is_inside && is_surely_code(walker, at)) {
			walk_sure(walker, at);
			end = at + 1;
			continue;
		}
		doubt_padding(walker, at);
		if (is_decoded && step.flow != FLOW_STOP)
			vector_push(&walker->gaps, at);
		end = walk_from(walker, at, false);
		if (end < unit->vaddrs.end)
			promote(map, at, end);
	}
}

/* clang may end a basic-block section with the same jump twice. */
static bool repeats_jump(const struct unit_walker *walker, uint64_t vaddr)
{
	uint64_t before = vaddr;
	struct skimmed first, second;

	while (before > walker->unit->vaddrs.start &&
	       (*code_map_mark(walker->map, --before) & BYTE_INSIDE))
		;
	return (*code_map_mark(walker->map, before) & BYTE_START) &&
	       code_map_skim(walker->map, before, &first) && before + first.length == vaddr &&
	       code_map_skim(walker->map, vaddr, &second) && first.flow == FLOW_JUMP &&
	       second.flow == FLOW_JUMP && first.target && first.target == second.target;
}

/* An instruction that nothing is seen to lead to is entered in some way that is not known. */
static void mark_unexplained(struct unit_walker *walker)
{
	struct code_map *map = walker->map;

	vector_each(gap, &walker->gaps) {
		if (code_map_falls_into(map, *gap) || is_led_to(map, *gap))
			continue;
		walker->has_stray_code |=
			*gap < walker->unit->body_end && !repeats_jump(walker, *gap);
		mark_entered(map, *gap);
	}
}

static void walk_known(struct unit_walker *walker)
{
	struct code_map *map = walker->map;
	struct range vaddrs = walker->unit->vaddrs;

	for (size_t i = vector_bisect(&map->known, *it < vaddrs.start);
	     i < map->known.count && map->known.items[i] < vaddrs.end; i++) {
		if (*code_map_mark(map, map->known.items[i]) & DECODED)
			continue;
		vector_push(&walker->gaps, map->known.items[i]);
		walk_sure(walker, map->known.items[i]);
	}
}

/* Past the function, no flow from an entry reaches the branches to a known instruction. */
static void walk_branches_to_known(struct unit_walker *walker, struct known_span known)
{
	const struct code_unit *unit = walker->unit;
	struct skimmed step;

	for (uint64_t at = unit->body_end;
	     known.count && at < unit->vaddrs.end && code_map_skim(walker->map, at, &step);
	     at += step.length) {
		if ((step.flow != FLOW_BRANCH && step.flow != FLOW_JUMP) ||
		    (*code_map_mark(walker->map, at) & DECODED))
			continue;

		size_t i = vector_bisect(&known, *it < step.target);

		if (i < known.count && known.items[i] == step.target) {
			vector_push(&walker->gaps, at);
			walk_sure(walker, at);
		}
	}
}

/* Nor does it reach the instructions that run on into one. */
static void promote_before_known(const struct unit_walker *walker, struct known_span known)
{
	vector_each(vaddr, &known) {
		for (uint64_t at = *vaddr;
		     (at = previous(walker, at)) && at >= walker->unit->body_end;)
			*code_map_mark(walker->map, at) &= ~BYTE_UNSURE;
	}
}

static void fix_exclusive_sequences(struct code_map *map, const struct code_unit *unit)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct error unused;
	bool is_read = cfg_read(map->image.binary, unit->vaddrs.start, &cfg, &unused);

	for (uint64_t at = unit->vaddrs.start; at < unit->vaddrs.end; at += arch.instruction_size) {
		const struct instruction *step = is_read ? cfg_at(&cfg, at) : NULL;

		if (step ? step->is_unpatchable || step->exclusive == EXCLUSIVE_STORE
			 : !(*code_map_mark(map, at) & BYTE_DEAD))
			mark_range(map, at, at + arch.instruction_size, BYTE_FIXED);
	}
}

static void mark_fixed(struct code_map *map, const struct code_unit *unit)
{
	const struct fixed_code *fixed = map->fixed;
	struct range vaddrs = unit->vaddrs;

	for (size_t i = vector_bisect(&fixed->ranges, it->vaddrs.end <= vaddrs.start);
	     i < fixed->ranges.count && fixed->ranges.items[i].vaddrs.start < vaddrs.end; i++)
		mark_range(map, MAX(fixed->ranges.items[i].vaddrs.start, vaddrs.start),
			   MIN(fixed->ranges.items[i].vaddrs.end, vaddrs.end), BYTE_FIXED);
}

static bool is_retpoline(const struct code_image *image, uint64_t vaddr)
{
	struct thunk thunk;

	return range_has(image->vaddrs, vaddr) &&
	       arch_read_thunk(code_image_at(image, vaddr), image->vaddrs.end - vaddr, &thunk) &&
	       thunk.target_register != NO_REGISTER;
}

/* One may be inline. */
static bool jumps_by_retpoline(const struct unit_walker *walker)
{
	const struct code_map *map = walker->map;
	struct skimmed step;

	for (uint64_t at = walker->unit->vaddrs.start; at < walker->unit->body_end; at++) {
		if ((*code_map_mark(map, at) & BYTE_START) && code_map_skim(map, at, &step) &&
		    step.target &&
		    is_retpoline(&map->image, step.flow == FLOW_CALL ? at : step.target))
			return true;
	}
	return false;
}

static bool is_opaque(const struct unit_walker *walker)
{
	return walker->unit->has_unknown_pads || walker->has_undecodable ||
	       (walker->has_jump_to_sum && !walker->has_table) ||
	       (walker->has_computed_jump && (walker->takes_labels || walker->has_stray_code)) ||
	       (walker->takes_labels && jumps_by_retpoline(walker));
}

/* The last instruction that grows the stack before any branch, or 0. */
static uint64_t find_frame_setup(const struct code_map *map, const struct code_unit *unit)
{
	struct instruction step;
	struct effects effects;
	uint64_t last = 0;

	for (uint64_t at = unit->vaddrs.start;
	     at < unit->body_end && code_map_effects(map, at, &step, &effects) &&
	     step.flow == FLOW_NEXT;
	     at += step.length) {
		if (effects.stack_change < 0)
			last = at;
	}
	return last;
}

/* The first of the instructions that take the frame down before the return at `vaddr`. */
static uint64_t find_teardown(const struct unit_walker *walker, uint64_t vaddr)
{
	struct instruction step;
	struct effects effects;
	uint64_t before;

	while ((before = previous(walker, vaddr)) &&
	       code_map_effects(walker->map, before, &step, &effects) && effects.stack_change > 0)
		vaddr = before;
	return vaddr;
}

/*
 * Any instruction may be a target, but for this: if the function always builds a frame, it jumps
 * with all of that built. So it does not jump into what builds it, or into what takes it down.
 */
static void mark_opaque(const struct unit_walker *walker)
{
	struct code_map *map = walker->map;
	const struct code_unit *unit = walker->unit;
	bool is_function = unit->body_end > unit->vaddrs.start && !walker->jumps_outside_body;
	uint64_t setup = is_function && !walker->has_undecodable ? find_frame_setup(map, unit) : 0;
	uint64_t at = is_function ? unit->body_end : unit->vaddrs.end;
	struct skimmed step;

	while (at-- > MAX(unit->vaddrs.start, setup + 1)) {
		uint8_t *mark = code_map_mark(map, at);

		if (setup && (*mark & BYTE_START) && code_map_skim(map, at, &step) &&
		    step.flow == FLOW_RETURN)
			mark = code_map_mark(map, at = find_teardown(walker, at));
		if (*mark & (BYTE_START | BYTE_DEAD))
			*mark |= BYTE_ENTERED;
	}
}

void unit_walk(struct code_map *map, const struct code_unit *unit)
{
	struct unit_walker walker = { map, unit, .followed = map->branches.count };
	struct unit_state *state = code_map_state(map, unit);
	struct known_span known = code_map_known_past_body(map, unit);

	state->first_branch = map->branches.count;
	mark_fixed(map, unit);
	if (unit->body_end > unit->vaddrs.start)
		walk_sure(&walker, unit->vaddrs.start);
	walk_known(&walker);
	walk_branches_to_known(&walker, known);
	code_map_scan_past_body(map, unit);
	walk_gaps(&walker);
	promote_before_known(&walker, known);
	mark_unexplained(&walker);
	vector_free(&walker.gaps);
	if (walker.has_exclusive)
		fix_exclusive_sequences(map, unit);
	state->branch_count = map->branches.count - state->first_branch;
	state->is_decoded = true;
	state->is_opaque = is_opaque(&walker);
	if (state->is_opaque)
		mark_opaque(&walker);
}

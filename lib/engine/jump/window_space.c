// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A search with backtracking, over the few runs of instructions around an address. All its state is
 * in a byte for each byte of code, so a window grows, or swallows another, by marking more.
 */
#include "engine/jump/window_space.h"

#include <sys/param.h>

#include "arch/relocate.h"
#include "binary/go.h"

enum {
	MAX_STEPS_BACK = 6,
	MAX_MOVED_BRANCHES = 64, /* to one address */
	MAX_DEPTH = 2,		 /* of windows that are made for the sake of others */
	MAX_ATTEMPTS = 2000,	 /* for one address, which keeps the time linear */
};

enum goal {
	GOAL_PASS,     /* control passes through the stubs on its way there */
	GOAL_DISPLACE, /* the instruction runs in the stubs */
};

struct window_search {
	unsigned ways;
	unsigned depth;
};

struct checkpoint {
	size_t changes, hops;
};

static bool cover(struct window_space *space, uint64_t vaddr, enum goal goal,
		  struct window_search search);

void window_space_open(struct window_space *space, struct code_map *map)
{
	*space = (struct window_space){
		.map = map,
		.uses = memory_zeroed(map->image.vaddrs.end - map->image.vaddrs.start + 1),
	};
}

void window_space_free(struct window_space *space)
{
	free(space->uses);
	vector_free(&space->hops);
	vector_free(&space->changes);
}

void window_space_enter(struct window_space *space, const struct code_unit *unit)
{
	struct code_map *map = space->map;

	space->unit = unit;
	space->is_go =
		map->image.binary->is_go && go_is_go_code(map->image.binary, unit->vaddrs.start);
	space->is_go_assembly =
		space->is_go && go_is_assembly(map->image.binary, unit->vaddrs.start);
	space->pins_faults =
		space->is_go || map->fixed->handles_faults || map->points->has_non_call_exceptions;
}

static uint8_t mark_at(const struct window_space *space, uint64_t vaddr)
{
	return *code_map_mark(space->map, vaddr);
}

static uint8_t use_at(const struct window_space *space, uint64_t vaddr)
{
	return *window_space_use(space, vaddr);
}

static void set_use(struct window_space *space, uint64_t vaddr, uint8_t added, uint8_t removed)
{
	uint8_t *use = window_space_use(space, vaddr);

	vector_push(&space->changes, { use - space->uses, *use });
	*use = (*use & ~removed) | added;
}

static struct checkpoint save(const struct window_space *space)
{
	return (struct checkpoint){ space->changes.count, space->hops.count };
}

static bool undo(struct window_space *space, struct checkpoint checkpoint)
{
	for (; space->changes.count > checkpoint.changes; space->changes.count--)
		space->uses[vector_last(&space->changes)->offset] =
			vector_last(&space->changes)->before;
	space->hops.count = checkpoint.hops;
	return false;
}

static bool continues_window(const struct window_space *space, uint64_t vaddr)
{
	return (use_at(space, vaddr) & (USE_TAKEN | USE_HEAD)) == USE_TAKEN;
}

static bool may_fault(const struct window_space *space, const struct skimmed *step)
{
	if (space->is_go)
		return step->may_fault && !step->is_go_stack_check &&
		       (!step->is_in_goroutine || space->is_go_assembly);
	return step->may_fault || (space->pins_faults && step->may_trap_on_float);
}

/* Whether an instruction that may be displaced begins there. A call may only end a window. */
static bool read_movable(const struct window_space *space, uint64_t vaddr, unsigned ways,
			 struct skimmed *step)
{
	if ((mark_at(space, vaddr) & (BYTE_START | BYTE_UNSURE)) != BYTE_START ||
	    !code_map_skim(space->map, vaddr, step) || step->is_pinned ||
	    (may_fault(space, step) && (space->pins_faults || !(ways & WAY_FAULTING))))
		return false;
	for (size_t i = 0; i < step->length; i++) {
		if ((mark_at(space, vaddr + i) & BYTE_FIXED) ||
		    (use_at(space, vaddr + i) & USE_CALL))
			return false;
	}
	return true;
}

static bool is_free_padding(const struct window_space *space, uint64_t vaddr)
{
	return (mark_at(space, vaddr) & (BYTE_DEAD | BYTE_FIXED | BYTE_BRANCHED)) == BYTE_DEAD &&
	       !(use_at(space, vaddr) & (USE_TAKEN | USE_PAD)) &&
	       !code_map_is_entered(space->map, vaddr);
}

/* The end of the window, instruction or byte of padding there, if a jump may replace it; or 0. */
static uint64_t step_forward(const struct window_space *space, uint64_t vaddr, unsigned ways)
{
	struct skimmed step;

	if (vaddr >= space->unit->vaddrs.end || (use_at(space, vaddr) & USE_CALL))
		return 0;
	if (use_at(space, vaddr) & USE_TAKEN) {
		while (continues_window(space, ++vaddr))
			;
		return vaddr;
	}
	if (is_free_padding(space, vaddr))
		return vaddr + 1;
	return read_movable(space, vaddr, ways, &step) && step.flow != FLOW_CALL
		       ? vaddr + step.length
		       : 0;
}

/* The start of the window or instruction that runs on into `vaddr`, likewise. */
static uint64_t step_back(const struct window_space *space, uint64_t vaddr, unsigned ways)
{
	uint64_t first = space->unit->vaddrs.start, at = vaddr - 1;

	if (vaddr == first || !code_map_falls_into(space->map, vaddr) ||
	    code_map_is_entered(space->map, vaddr))
		return 0;
	while (at > first && (continues_window(space, at) || !(mark_at(space, at) & BYTE_START)))
		at--;
	return step_forward(space, at, ways) == vaddr ? at : 0;
}

static bool move_branches(struct window_space *space, uint64_t vaddr, struct window_search search)
{
	if (!(mark_at(space, vaddr) & BYTE_BRANCHED) || (use_at(space, vaddr) & USE_BRANCHED))
		return true;

	struct local_branches branches = code_map_branches_to(space->map, space->unit, vaddr);

	if (branches.count > MAX_MOVED_BRANCHES || !(mark_at(space, vaddr) & BYTE_START) ||
	    (use_at(space, vaddr) & USE_CALL))
		return false;
	set_use(space, vaddr, USE_BRANCHED, 0);
	search.depth++;
	vector_each(branch, &branches) {
		uint64_t from = space->map->image.vaddrs.start + branch->from;
		struct window_search plain = { search.ways & WAY_FAULTING, MAX_DEPTH };

		if (use_at(space, from) & USE_TAKEN)
			continue;
		if (!(search.ways & WAY_MOVE) || search.depth > MAX_DEPTH ||
		    !(cover(space, from, GOAL_DISPLACE, plain) ||
		      cover(space, from, GOAL_DISPLACE, search)))
			return false;
	}
	return true;
}

/* For an instruction that nothing but the stubs runs on into. */
static bool divert(struct window_space *space, uint64_t vaddr, struct window_search search)
{
	if (code_map_is_entered(space->map, vaddr) || (use_at(space, vaddr) & USE_CALL) ||
	    (mark_at(space, vaddr) & BYTE_FIXED))
		return false;
	set_use(space, vaddr, USE_DIVERTED, 0);
	return move_branches(space, vaddr, search);
}

/* Marks a window, which may swallow others, and whose first `used` bytes must hold no pad. */
static bool take(struct window_space *space, struct range window, size_t used, uint8_t kind)
{
	for (uint64_t at = window.start; at < window.end; at++) {
		uint8_t use = use_at(space, at);

		if (at > window.start && (code_map_is_entered(space->map, at) || (use & USE_HOP)))
			return false;
		if (at < window.start + used && (use & USE_PAD))
			return false;
	}
	set_use(space, window.start, USE_TAKEN | USE_HEAD | kind, 0);
	for (uint64_t at = window.start + 1; at < window.end; at++)
		set_use(space, at, USE_TAKEN | kind, USE_HEAD);
	return true;
}

static bool move_inner_branches(struct window_space *space, struct range window,
				struct window_search search)
{
	for (uint64_t at = window.start + 1; at < window.end; at++) {
		if ((mark_at(space, at) & BYTE_BRANCHED) && !move_branches(space, at, search))
			return false;
	}
	return true;
}

/* Whether nothing runs at this byte: dead padding, or what a window's jump leaves over. */
static bool is_spare(const struct window_space *space, uint64_t vaddr)
{
	uint8_t use = use_at(space, vaddr);

	if (!(use & USE_TAKEN))
		return is_free_padding(space, vaddr);
	if (use & (USE_PAD | USE_CALL))
		return false;
	for (size_t back = 0; back < jump_facts.jump_size; back++) {
		if (use_at(space, vaddr - back) & USE_HEAD)
			return false;
	}
	return true;
}

/* Where a pad for the hop at `vaddr` may begin. */
static struct range hop_reach(const struct window_space *space, uint64_t vaddr)
{
	struct range all = space->map->image.vaddrs;
	uint64_t from = vaddr + jump_facts.hop_size;

	return (struct range){ from - MIN(jump_facts.hop_reach, from - all.start),
			       MIN(from + jump_facts.hop_reach,
				   all.end - jump_facts.jump_size + 1) };
}

/* It is put at the far end of its room, since the instruction before padding may need that. */
static bool add_pad(struct window_space *space, uint64_t vaddr)
{
	struct range reach = hop_reach(space, vaddr);
	size_t size = jump_facts.jump_size, run = 0;

	for (uint64_t at = reach.end + size - 1; at-- > reach.start;) {
		run = is_spare(space, at) ? run + 1 : 0;
		if (run < size)
			continue;
		/* The runtime would take a thread there for one in that Go function. */
		if (space->map->image.binary->is_go && go_is_go_code(space->map->image.binary, at))
			continue;
		for (size_t i = 0; i < size; i++)
			set_use(space, at + i, USE_PAD, 0);
		set_use(space, vaddr, USE_HOP, 0);
		vector_push(&space->hops, { vaddr, at });
		return true;
	}
	return false;
}

/* Makes a window with room for two jumps, and uses the second as the pad. */
static bool make_room_here(struct window_space *space, uint64_t vaddr, unsigned ways)
{
	struct range reach = hop_reach(space, vaddr);
	size_t size = jump_facts.jump_size;
	uint64_t first = MAX(reach.start - MIN(size, reach.start), space->unit->vaddrs.start);

	for (uint64_t start = first; start + size < MIN(reach.end, space->unit->vaddrs.end);
	     start++) {
		struct checkpoint checkpoint = save(space);
		uint64_t end = start;

		if (!(mark_at(space, start) & BYTE_START) || continues_window(space, start) ||
		    (use_at(space, start) & USE_HOP))
			continue;
		/* One that is a window already grows by what a pad takes. */
		do
			end = step_forward(space, end, ways);
		while (end && (end < start + 2 * size || (use_at(space, end - size) & USE_PAD) ||
			       (use_at(space, end - 1) & USE_PAD)));

		struct range window = { start, end };

		if (end && (vaddr < start || vaddr >= end) && take(space, window, size, 0) &&
		    move_inner_branches(space, window, (struct window_search){ 0 }) &&
		    add_pad(space, vaddr))
			return true;
		undo(space, checkpoint);
	}
	return false;
}

static bool make_room(struct window_space *space, uint64_t vaddr, unsigned ways)
{
	const struct code_unit *own = space->unit, *all = space->map->points->units.items;
	const struct code_unit *near = own, *last = vector_last(&space->map->points->units);
	struct range reach = hop_reach(space, vaddr);
	bool is_made = make_room_here(space, vaddr, ways);

	while (near > all && near->vaddrs.start > reach.start)
		near--;
	for (; !is_made && near <= last && near->vaddrs.start < reach.end; near++) {
		window_space_enter(space, near);
		is_made = near != own && !space->is_go && make_room_here(space, vaddr, ways);
	}
	window_space_enter(space, own);
	return is_made;
}

static bool find_pad(struct window_space *space, uint64_t vaddr, unsigned ways)
{
	return add_pad(space, vaddr) ||
	       ((ways & WAY_ROOM) &&
		(make_room(space, vaddr, ways & ~WAY_FAULTING) || make_room(space, vaddr, ways)));
}

/* `wanted` is in the window, or just after it. */
static bool try_window(struct window_space *space, struct range window, uint64_t wanted,
		       struct window_search search)
{
	struct checkpoint checkpoint = save(space);
	bool hops = use_at(space, window.start) & USE_HOP;
	bool needs_pad = !hops && window.end - window.start < jump_facts.jump_size;

	if (!space->attempts_left)
		return false;
	space->attempts_left--;
	return (take(space, window, hops || needs_pad ? jump_facts.hop_size : jump_facts.jump_size,
		     0) &&
		(!needs_pad || find_pad(space, window.start, search.ways)) &&
		move_inner_branches(space, window, search) &&
		(wanted < window.end || divert(space, wanted, search))) ||
	       undo(space, checkpoint);
}

static bool is_function_start(const struct window_space *space, uint64_t vaddr)
{
	uint64_t start = space->unit->vaddrs.start;
	struct skimmed first;

	return vaddr == start || (code_map_skim(space->map, start, &first) &&
				  first.is_branch_marker && vaddr == start + first.length);
}

/* Whether it may move the stack pointer down past a word that is in use, as over the red zone. */
static bool steps_over_stack(const struct window_space *space, uint64_t vaddr)
{
	struct instruction step;
	struct effects effects;

	if (!code_map_effects(space->map, vaddr, &step, &effects))
		return true;
	return (effects.written & REGISTER_BIT(arch.stack_register)) ||
	       (effects.stack_change < 0 && !effects.writes_memory);
}

/*
 * The window must run straight into the call that ends it, since the return address is on the
 * shadow stack from the start.
 */
static bool try_call(struct window_space *space, uint64_t start, unsigned ways)
{
	struct skimmed step;

	for (uint64_t at = start; at < space->unit->vaddrs.end; at += step.length) {
		if ((use_at(space, at) &
		     (USE_TAKEN | USE_BRANCHED | USE_DIVERTED | USE_READS_BELOW)) ||
		    !read_movable(space, at, ways, &step) || step.is_below_stack ||
		    at + step.length - start > jump_facts.max_call_size)
			return false;
		for (size_t i = at == start; i < step.length; i++) {
			if (mark_at(space, at + i) & BYTE_BRANCHED)
				return false;
		}
		if (step.flow == FLOW_NEXT && !is_function_start(space, start) &&
		    steps_over_stack(space, at))
			return false;
		if (step.flow != FLOW_NEXT)
			return step.flow == FLOW_CALL &&
			       at + step.length - start >= jump_facts.jump_size &&
			       arch_can_finish_call(code_image_at(&space->map->image, at), &step) &&
			       take(space, (struct range){ start, at + step.length }, 0, USE_CALL);
	}
	return false;
}

/* Tries the shortest windows from `start` that serve: a jump's, and then a hop's. */
static bool try_from(struct window_space *space, uint64_t start, uint64_t vaddr, enum goal goal,
		     struct window_search search)
{
	bool may_hop = (search.ways & WAY_HOP) && jump_facts.hop_size && !space->is_go;
	uint64_t hop_end = 0, least = goal == GOAL_PASS ? vaddr : vaddr + 1;
	size_t size = use_at(space, start) & USE_HOP ? jump_facts.hop_size : jump_facts.jump_size;

	for (uint64_t end = start; (end = step_forward(space, end, search.ways));) {
		if (end < least)
			continue;
		if (!hop_end && end - start >= jump_facts.hop_size && end - start < size)
			hop_end = end;
		if (end - start < size)
			continue;
		if (try_window(space, (struct range){ start, end }, vaddr, search))
			return true;
		break;
	}
	if (may_hop && hop_end &&
	    try_window(space, (struct range){ start, hop_end }, vaddr, search))
		return true;
	return goal == GOAL_PASS && (search.ways & WAY_CALL) && try_call(space, start, search.ways);
}

static bool cover(struct window_space *space, uint64_t vaddr, enum goal goal,
		  struct window_search search)
{
	uint64_t start = vaddr;

	for (int i = 0; start && i <= MAX_STEPS_BACK; i++) {
		if (try_from(space, start, vaddr, goal, search))
			return true;
		start = step_back(space, start, search.ways);
	}

	struct checkpoint checkpoint = save(space);

	/* If only branches lead to it, it needs no window of its own. */
	return goal == GOAL_PASS && !code_map_falls_into(space->map, vaddr) &&
	       (divert(space, vaddr, search) || undo(space, checkpoint));
}

bool window_space_serve(struct window_space *space, uint64_t vaddr, bool splits, unsigned ways)
{
	struct window_search search = { ways, 0 };
	struct checkpoint checkpoint = { 0, space->hops.count };
	uint8_t done = splits ? USE_TAKEN : USE_TAKEN | USE_DIVERTED;

	space->changes.count = 0;
	space->attempts_left = MAX_ATTEMPTS;
	if (!(mark_at(space, vaddr) & BYTE_START) || (mark_at(space, vaddr) & BYTE_FIXED))
		return false;
	return (((use_at(space, vaddr) & done) || cover(space, vaddr, GOAL_PASS, search)) &&
		(!splits || move_branches(space, vaddr, search))) ||
	       undo(space, checkpoint);
}

static const char *fixed_refusal(const struct window_space *space, uint64_t vaddr)
{
	const struct fixed_range *fixed = range_find(&space->map->fixed->ranges, vaddr);

	return fixed ? fixed->reason : "its code is also read as data, or must run undisturbed";
}

/* Names the first thing that stands in the way of a jump at that very address. */
const char *window_space_refusal(const struct window_space *space, uint64_t vaddr)
{
	const struct code_map *map = space->map;
	struct skimmed step;

	if (!(mark_at(space, vaddr) & (BYTE_START | BYTE_FIXED)))
		return "no instruction is known to begin there";
	for (uint64_t at = vaddr; at < vaddr + jump_facts.jump_size; at++) {
		uint8_t mark = at < space->unit->vaddrs.end ? mark_at(space, at) : 0;

		if (!mark)
			return "no room for a jump: the next function is too near";
		if (mark & BYTE_FIXED)
			return fixed_refusal(space, at);
		if (at > vaddr && code_map_is_entered(map, at))
			return code_map_state(map, space->unit)->is_opaque
				       ? "no room for a jump: its indirect jumps could lead anywhere"
				       : "no room for a jump: other code leads into it";
		if (at > vaddr && (mark & BYTE_BRANCHED))
			return "no room for a jump: a branch leads into it";
		if (!(mark & BYTE_START) || !code_map_skim(map, at, &step))
			continue;
		if (step.is_pinned)
			return "no room for a jump: an instruction cannot be moved";
		if (space->pins_faults && may_fault(space, &step))
			return "no room for a jump: an instruction may fault, which is handled by its address";
		if (step.flow == FLOW_CALL)
			return "no room for a jump: a call is in the way";
	}
	return "no room for a jump";
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the requests by the plainest ways first, and lists the windows that result. */
#include "engine/jump/windows.h"

#include "arch/relocate.h"
#include "base/unaligned.h"
#include "engine/jump/window_list.h"
#include "engine/jump/window_space.h"

enum {
	MAX_MARKERS = 2 /* bti and paciasp */
};

/* A request, at the instruction before which it is hit. */
struct placed_request {
	uint64_t vaddr;
	size_t request;
	bool is_early; /* it is for the endbr64 or bti before that */
	bool is_served;
};

typedef VECTOR(struct placed_request) placed_vector;

struct window_chooser {
	struct window_space *space;
	struct window_request *requests;
	placed_vector wanted;
};

/* A fault in a stub is harmless, but a crash is harder to read there. */
static const unsigned first_rounds[] = { 0, WAY_FAULTING, WAY_FAULTING | WAY_CALL };
static const unsigned later_rounds[] = {
	WAY_FAULTING | WAY_CALL | WAY_HOP,
	WAY_FAULTING | WAY_CALL | WAY_MOVE,
	WAY_FAULTING | WAY_CALL | WAY_HOP | WAY_ROOM,
	WAY_FAULTING | WAY_CALL | WAY_HOP | WAY_ROOM | WAY_MOVE,
};

/* Indirect branches must still find their marker, so its hit comes just after it. */
static void add_wanted(struct window_chooser *chooser, size_t index)
{
	struct window_request *request = &chooser->requests[index];
	const struct code_map *map = chooser->space->map;
	struct range unit = chooser->space->unit->vaddrs;
	uint64_t vaddr = request->vaddr;
	struct skimmed step;

	for (int i = 0; i < MAX_MARKERS && (*code_map_mark(map, vaddr) & BYTE_START) &&
			code_map_skim(map, vaddr, &step) && step.is_branch_marker &&
			vaddr + step.length < unit.end;
	     i++) {
		vaddr += step.length;
		/* A linker lets direct calls skip a function's marker, and they are calls too. */
		if (request->vaddr != unit.start && code_map_is_entered(map, vaddr)) {
			request->refusal = "no room for a jump: other code leads into it";
			return;
		}
	}
	/* A call to the stub would overwrite the link register, which names the caller. */
	if (request->reads_below_stack ||
	    (arch.link_register != NO_REGISTER && request->vaddr == unit.start))
		*window_space_use(chooser->space, vaddr) |= USE_READS_BELOW;

	size_t at = chooser->wanted.count;

	while (at && chooser->wanted.items[at - 1].vaddr > vaddr)
		at--;
	vector_insert(&chooser->wanted, at, { vaddr, index, vaddr != request->vaddr, false });
}

static bool serve(struct window_chooser *chooser, struct placed_request *hit, unsigned ways)
{
	hit->is_served = window_space_serve(chooser->space, hit->vaddr, hit->is_early, ways);
	return hit->is_served;
}

/* What takes room from others comes once all have had their turn. */
static void serve_rest(struct window_chooser *chooser)
{
	AUTO(vector_free) VECTOR(struct placed_request *) rest = { 0 };
	const struct entry_points *points = chooser->space->map->points;

	vector_each(hit, &chooser->wanted) {
		if (!hit->is_served)
			vector_push(&rest, hit);
	}
	for (size_t round = 0; round < COUNT_OF(later_rounds); round++) {
		size_t kept = 0;

		vector_each(hit, &rest) {
			window_space_enter(chooser->space,
					   range_find(&points->units, (*hit)->vaddr));
			if (!serve(chooser, *hit, later_rounds[round]))
				rest.items[kept++] = *hit;
		}
		rest.count = kept;
	}
	vector_each(hit, &rest) {
		window_space_enter(chooser->space, range_find(&points->units, (*hit)->vaddr));
		chooser->requests[(*hit)->request].refusal =
			window_space_refusal(chooser->space, (*hit)->vaddr);
	}
}

static void serve_all(struct window_chooser *chooser, size_t count)
{
	struct code_map *map = chooser->space->map;

	/* First, since decoding one function can show that another is read as data. */
	for (size_t i = 0; i < count; i++)
		code_map_prepare(map, chooser->requests[i].vaddr);
	for (size_t i = 0; i < count;) {
		const struct code_unit *unit =
			range_find(&map->points->units, chooser->requests[i].vaddr);
		size_t first = chooser->wanted.count;

		if (!unit) {
			chooser->requests[i++].refusal = "it is not in a section of code";
			continue;
		}
		window_space_enter(chooser->space, unit);
		for (; i < count && range_has(unit->vaddrs, chooser->requests[i].vaddr); i++)
			add_wanted(chooser, i);
		for (size_t round = 0; round < COUNT_OF(first_rounds); round++) {
			for (size_t k = first; k < chooser->wanted.count; k++) {
				if (!chooser->wanted.items[k].is_served)
					serve(chooser, &chooser->wanted.items[k],
					      first_rounds[round]);
			}
		}
	}
	serve_rest(chooser);
}

struct window_lister {
	const struct window_chooser *chooser;
	struct windows *out;
	struct range unit;
	size_t next_wanted, next_hop;
};

static void add_step(struct window_lister *lister, uint64_t vaddr, size_t length)
{
	const struct window_space *space = lister->chooser->space;
	const placed_vector *wanted = &lister->chooser->wanted;
	struct windows *out = lister->out;
	struct window_step step = {
		.vaddr = vaddr,
		.first_hit = out->hits.count,
		.length = length,
		.is_label = *window_space_use(space, vaddr) & (USE_BRANCHED | USE_DIVERTED),
	};

	for (; lister->next_wanted < wanted->count; lister->next_wanted++) {
		const struct placed_request *hit = &wanted->items[lister->next_wanted];

		if (hit->vaddr > vaddr)
			break;
		if (!hit->is_served)
			continue;
		vector_push(&out->hits, hit->request);
		step.hit_count++;
		step.early_hit_count += hit->is_early;
	}
	memcpy(step.code, code_image_at(&space->map->image, vaddr), length);
	vector_push(&out->steps, step);
	vector_last(&out->windows)->step_count++;
}

/* Of the last window. The file may have changed by the time that they are needed. */
static void keep_originals(const struct code_image *image, struct windows *out)
{
	const struct code_window *window = vector_last(&out->windows);

	buffer_add(&out->originals, code_image_at(image, window->vaddrs.start),
		   window->vaddrs.end - window->vaddrs.start);
	if (window->kind == WINDOW_HOP)
		buffer_add(&out->originals, code_image_at(image, window->pad_vaddr),
			   jump_facts.jump_size);
}

/* Returns its end. */
static uint64_t add_window(struct window_lister *lister, uint64_t start)
{
	const struct window_space *space = lister->chooser->space;
	uint8_t use = *window_space_use(space, start);
	uint64_t end = start + 1;

	while ((*window_space_use(space, end) & (USE_TAKEN | USE_HEAD)) == USE_TAKEN)
		end++;
	vector_push(&lister->out->windows,
		    {
			    .vaddrs = { start, end },
			    .unit = lister->unit,
			    .pad_vaddr = use & USE_HOP
						 ? space->hops.items[lister->next_hop++].pad_vaddr
						 : 0,
			    .first_step = lister->out->steps.count,
			    .first_original = lister->out->originals.length,
			    .kind = use & USE_HOP    ? WINDOW_HOP
				    : use & USE_CALL ? WINDOW_CALL
						     : WINDOW_JUMP,
			    .runs_on = !(use & USE_CALL) && code_map_falls_into(space->map, end),
		    });
	keep_originals(&space->map->image, lister->out);
	for (uint64_t at = start, next; at < end; at = next) {
		for (next = at + 1; next < end && (*code_map_mark(space->map, next) & BYTE_INSIDE);)
			next++;
		if (*code_map_mark(space->map, at) & BYTE_START)
			add_step(lister, at, next - at);
	}
	return end;
}

static int compare_hops(const void *left, const void *right)
{
	const struct hop *a = left, *b = right;

	return ORDER(a->vaddr, b->vaddr);
}

static void list_unit(struct window_lister *lister)
{
	struct windows *out = lister->out;

	for (uint64_t at = lister->unit.start; at < lister->unit.end;) {
		const uint8_t *use = window_space_use(lister->chooser->space, at);

		if (at + sizeof(uint64_t) <= lister->unit.end && !read_u64(use)) {
			at += sizeof(uint64_t);
		} else if (*use & USE_HEAD) {
			at = add_window(lister, at);
		} else if (*use & USE_DIVERTED) {
			vector_push(&out->windows, { { at, at },
						     .first_step = out->steps.count,
						     .kind = WINDOW_EMPTY,
						     .runs_on = true });
			add_step(lister, at++, 0);
		} else {
			at++;
		}
	}
}

static void list_windows(const struct window_chooser *chooser, struct windows *out)
{
	const struct code_map *map = chooser->space->map;
	struct window_lister lister = { .chooser = chooser, .out = out };

	vector_sort(&chooser->space->hops, compare_hops);
	vector_each(unit, &map->points->units) {
		lister.unit = unit->vaddrs;
		if (code_map_state(map, unit)->is_decoded)
			list_unit(&lister);
	}
}

struct windows *windows_choose(struct binary *binary, struct window_request *requests, size_t count)
{
	struct windows *windows = NEW(struct windows);
	AUTO(code_map_free) struct code_map map = { 0 };
	AUTO(window_space_free) struct window_space space = { 0 };
	struct window_chooser chooser = { .space = &space, .requests = requests };
	const char *refusal = NULL;

	if (!count)
		return windows;
	if (binary->has_text_relocations)
		refusal = "the loader rewrites its file's code";
	else if (!code_map_open(binary, &map))
		refusal = "its file's code cannot be read";
	for (size_t i = 0; i < count; i++)
		requests[i].refusal = refusal;
	if (refusal)
		return windows;
	for (size_t i = 0; i < count; i++)
		vector_push(&map.known, requests[i].vaddr);
	window_space_open(&space, &map);
	serve_all(&chooser, count);
	list_windows(&chooser, windows);
	vector_free(&chooser.wanted);
	return windows;
}

bool windows_has_pad(const struct windows *windows, uint64_t vaddr)
{
	const typeof(windows->windows) *all = &windows->windows;
	uint64_t reach = jump_facts.hop_reach + jump_facts.hop_size;

	for (size_t i = vector_bisect(all, it->vaddrs.start + reach < vaddr);
	     i < all->count && all->items[i].vaddrs.start <= vaddr + reach; i++) {
		if (all->items[i].kind == WINDOW_HOP && all->items[i].pad_vaddr == vaddr)
			return true;
	}
	return false;
}

void windows_free(struct windows *windows)
{
	if (!windows)
		return;
	vector_free(&windows->windows);
	vector_free(&windows->steps);
	vector_free(&windows->hits);
	buffer_free(&windows->originals);
	free(windows);
}

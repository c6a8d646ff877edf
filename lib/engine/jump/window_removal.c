// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A piece of the patches is a window or a pad. A hop needs its pad, a pad needs the windows that it
 * lies in, and a window needs those that hold the branches into it.
 *
 * utrace may be killed between two writes, and only a write to one page is sure to be whole. So
 * pieces go a page at a time, once nothing that stays needs them. One that crosses a page stays, as
 * do those on different pages that need each other.
 */
#include "engine/jump/window_removal.h"

#include <sys/param.h>

#include "arch/relocate.h"
#include "engine/jump/window_list.h"

enum piece_state {
	PIECE_IN,
	PIECE_LEAVING,
	PIECE_OUT,
};

struct patch_piece {
	struct range vaddrs;
	const struct code_window *window; /* of a pad, the hop */
	bool is_pad;
	enum piece_state state;
	VECTOR(const struct patch_piece *) users;
};

struct window_removal {
	const struct windows *windows;
	VECTOR(struct patch_piece) pieces; /* in order of address */
	struct patch_piece **by_window;
};

static int compare_pieces(const void *left, const void *right)
{
	const struct patch_piece *a = left, *b = right;

	return ORDER(a->vaddrs.start, b->vaddrs.start) ?: ORDER(a->vaddrs.end, b->vaddrs.end);
}

static struct patch_piece *piece_of(const struct window_removal *removal,
				    const struct code_window *window)
{
	return removal->by_window[window - removal->windows->windows.items];
}

static void list_pieces(struct window_removal *removal)
{
	const struct windows *windows = removal->windows;

	vector_each(window, &windows->windows) {
		struct range pad = { window->pad_vaddr, window->pad_vaddr + jump_facts.jump_size };

		vector_push(&removal->pieces, { window->vaddrs, .window = window });
		if (window->kind == WINDOW_HOP)
			vector_push(&removal->pieces, { pad, window, .is_pad = true });
	}
	vector_sort(&removal->pieces, compare_pieces);
	removal->by_window =
		memory_zeroed((windows->windows.count + 1) * sizeof(struct patch_piece *));
	vector_each(piece, &removal->pieces) {
		if (!piece->is_pad)
			removal->by_window[piece->window - windows->windows.items] = piece;
	}
}

static void link_pad(struct window_removal *removal, struct patch_piece *pad)
{
	const typeof(removal->windows->windows) *all = &removal->windows->windows;

	vector_push(&pad->users, piece_of(removal, pad->window));
	for (size_t i = vector_bisect(all, it->vaddrs.end <= pad->vaddrs.start);
	     i < all->count && all->items[i].vaddrs.start < pad->vaddrs.end; i++)
		vector_push(&removal->by_window[i]->users, pad);
}

/* The window whose stub the branch in this step leads into, or NULL. */
static const struct code_window *branch_target(const struct windows *windows,
					       const struct window_step *step, struct range unit)
{
	uint8_t code[MAX_INSTRUCTION_SIZE + 1] = { 0 };
	struct skimmed branch;

	memcpy(code, step->code, step->length);
	if (!step->length || !arch_skim(code, sizeof(code), step->vaddr, &branch) ||
	    branch.flow == FLOW_CALL || !range_has(unit, branch.target))
		return NULL;

	size_t at = vector_bisect(&windows->steps, it->vaddr < branch.target);

	if (at == windows->steps.count || windows->steps.items[at].vaddr != branch.target ||
	    !windows->steps.items[at].is_label)
		return NULL;
	return &windows->windows.items[vector_bisect(&windows->windows, it->first_step <= at) - 1];
}

static void link_window(struct window_removal *removal, struct patch_piece *piece)
{
	const struct windows *windows = removal->windows;
	const struct code_window *window = piece->window, *next = window + 1;

	for (size_t i = 0; i < window->step_count; i++) {
		const struct code_window *target = branch_target(
			windows, &windows->steps.items[window->first_step + i], window->unit);

		if (target)
			vector_push(&piece->users, piece_of(removal, target));
	}
	if (window->runs_on && window < vector_last(&windows->windows) &&
	    next->kind == WINDOW_EMPTY && next->vaddrs.start == window->vaddrs.end)
		vector_push(&piece->users, piece_of(removal, next));
}

struct window_removal *window_removal_new(const struct windows *windows)
{
	struct window_removal *removal = NEW(struct window_removal);

	removal->windows = windows;
	list_pieces(removal);
	vector_each(piece, &removal->pieces)
		(piece->is_pad ? link_pad : link_window)(removal, piece);
	return removal;
}

void window_removal_free(struct window_removal *removal)
{
	if (!removal)
		return;
	vector_each(piece, &removal->pieces)
		vector_free(&piece->users);
	vector_free(&removal->pieces);
	free(removal->by_window);
	free(removal);
}

static bool is_kept(const struct window_removal *removal, const struct patch_piece *piece,
		    const bool *is_wanted)
{
	if (piece->is_pad)
		return false;

	const struct windows *windows = removal->windows;
	const struct window_step *first = &windows->steps.items[piece->window->first_step];
	const struct window_step *last = first + piece->window->step_count - 1;

	for (size_t i = first->first_hit; i < last->first_hit + last->hit_count; i++) {
		if (is_wanted[windows->hits.items[i]])
			return true;
	}
	return false;
}

static bool is_needed(const struct patch_piece *piece)
{
	vector_each(user, &piece->users) {
		if ((*user)->state == PIECE_IN)
			return true;
	}
	return false;
}

static void keep_needed(struct patch_piece *first, const struct patch_piece *end)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (struct patch_piece *piece = first; piece < end; piece++) {
			if (piece->state == PIECE_LEAVING && is_needed(piece)) {
				piece->state = PIECE_IN;
				has_changed = true;
			}
		}
	}
}

static void add_original(const struct windows *windows, const struct patch_piece *piece,
			 patch_vector *out)
{
	const struct code_window *window = piece->window;
	const char *bytes = windows->originals.bytes + window->first_original;

	if (piece->is_pad)
		bytes += window->vaddrs.end - window->vaddrs.start;
	patches_add(out, piece->vaddrs.start, bytes, piece->vaddrs.end - piece->vaddrs.start);
}

/* One pass over the pages. Returns whether any piece has gone. */
static bool remove_unneeded(struct window_removal *removal, const bool *is_wanted,
			    uint64_t page_size, patch_vector *out)
{
	struct patch_piece *first = removal->pieces.items;
	bool has_removed = false;

	for (size_t at = 0; at < removal->pieces.count;) {
		uint64_t page_end = roundup(first->vaddrs.start + 1, page_size);
		struct patch_piece *end = first;

		for (; at < removal->pieces.count && end->vaddrs.start < page_end; at++, end++) {
			if (end->state == PIECE_IN && end->vaddrs.end <= page_end &&
			    !is_kept(removal, end, is_wanted))
				end->state = PIECE_LEAVING;
		}
		keep_needed(first, end);
		for (; first < end; first++) {
			if (first->state != PIECE_LEAVING)
				continue;
			first->state = PIECE_OUT;
			add_original(removal->windows, first, out);
			has_removed = true;
		}
	}
	return has_removed;
}

void window_removal_advance(struct window_removal *removal, const bool *is_wanted,
			    uint64_t page_size, patch_vector *out)
{
	while (remove_unneeded(removal, is_wanted, page_size, out))
		;
}

void window_removal_filter(const struct window_removal *removal, patch_vector *patches)
{
	size_t next = 0, kept = 0;

	vector_each(piece, &removal->pieces) {
		if (piece->state == PIECE_OUT || piece->vaddrs.start == piece->vaddrs.end)
			continue;
		for (; next < patches->count && patches->items[next].vaddr < piece->vaddrs.end;
		     next++) {
			const struct patch *patch = &patches->items[next];

			if (patch->vaddr + patch->size > piece->vaddrs.start)
				patches->items[kept++] = *patch;
		}
	}
	patches->count = kept;
}

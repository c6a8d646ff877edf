// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each byte of a file's code is, and every way in which control can get to it. Only the
 * functions that are asked about are decoded, and their neighbours.
 */
#pragma once

#include "arch/skim.h"
#include "code/entry_points.h"
#include "code/fixed_code.h"

enum {
	BYTE_START = 1, /* of an instruction */
	BYTE_INSIDE = 2,
	BYTE_LAST = 4,	    /* control does not run on from it to the next byte */
	BYTE_DEAD = 8,	    /* padding that never runs */
	BYTE_BRANCHED = 16, /* branches of its own function lead to it */
	BYTE_ENTERED = 32,  /* something else may; see code_map_is_entered() */
	BYTE_FIXED = 64,    /* it must stay as it is */
	BYTE_UNSURE = 128,  /* nothing shows that it is code */
};

struct local_branches {
	const struct branch *items;
	size_t count;
};

struct known_span {
	const uint64_t *items;
	size_t count;
};

struct unit_state {
	uint32_t first_branch, branch_count;
	bool is_decoded, is_prepared, is_sorted;
	bool is_opaque; /* an indirect jump, or the unwinder, could lead anywhere in it */
};

struct code_map {
	struct code_image image;
	const struct entry_points *points;
	const struct fixed_code *fixed;
	uint8_t *marks;
	uint8_t *false_bits;	   /* the entry points that decoding has disproved */
	struct unit_state *states; /* for each of the units */
	VECTOR(struct branch) branches;
	VECTOR(uint64_t) known; /* the caller's, in order: where instructions surely begin */
};

/* False if the code cannot be read. Free it either way. */
bool code_map_open(struct binary *binary, struct code_map *out);
void code_map_free(struct code_map *map);

#define code_map_free_by_scope code_map_free

/* Decodes a unit and its neighbours, whose short branches may lead into it. None is done twice. */
void code_map_decode_around(struct code_map *map, const struct code_unit *unit);

/* Completes the marks of any unit around this address, and of all within SHORT_REACH of it. */
void code_map_prepare(struct code_map *map, uint64_t vaddr);

static inline uint8_t *code_map_mark(const struct code_map *map, uint64_t vaddr)
{
	return map->marks + (vaddr - map->image.vaddrs.start);
}

static inline struct unit_state *code_map_state(const struct code_map *map,
						const struct code_unit *unit)
{
	return &map->states[unit - map->points->units.items];
}

/* Whether the instruction before this address runs on into it. */
static inline bool code_map_falls_into(const struct code_map *map, uint64_t vaddr)
{
	return vaddr > map->image.vaddrs.start &&
	       !(*code_map_mark(map, vaddr - 1) & (BYTE_LAST | BYTE_DEAD));
}

/* Whether control may get there other than by running on, or by code_map_branches_to(). */
static inline bool code_map_is_entered(const struct code_map *map, uint64_t vaddr)
{
	uint8_t mark = *code_map_mark(map, vaddr);

	if (mark & BYTE_ENTERED)
		return true;
	if (entry_points_bit(map->points, map->false_bits, vaddr))
		return false;
	/* A number that would lead into the middle of an instruction is no address. */
	return entry_points_has(map->points, vaddr) &&
	       !((mark & (BYTE_START | BYTE_INSIDE)) == BYTE_INSIDE &&
		 entry_points_is_number(map->points, vaddr));
}

/* The direct branches of a unit to one of its own addresses. Valid until more is prepared. */
struct local_branches code_map_branches_to(struct code_map *map, const struct code_unit *unit,
					   uint64_t vaddr);

/* The known instructions after a unit's function, if all that lies there may be taken for code. */
struct known_span code_map_known_past_body(const struct code_map *map,
					   const struct code_unit *unit);

/* There, marks as entered the target of what looks like a long branch, and is not known to be one.
 */
void code_map_scan_past_body(struct code_map *map, const struct code_unit *unit);

/* Dearer than code_map_skim(). False if no instruction is there. */
bool code_map_effects(const struct code_map *map, uint64_t vaddr, struct instruction *step,
		      struct effects *effects);

static inline bool code_map_skim(const struct code_map *map, uint64_t vaddr, struct skimmed *out)
{
	return arch_skim(code_image_at(&map->image, vaddr), map->image.vaddrs.end - vaddr, vaddr,
			 out);
}

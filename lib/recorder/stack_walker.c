// SPDX-License-Identifier: GPL-2.0-or-later
/* It does as unwind/unwind.c would. See engine/jump/walk_table.c for why its loads are safe. */
#include "recorder/stack_walker.h"

#include "recorder/waiting.h"

static inline uint64_t load_word(uint64_t address)
{
	return *(const volatile uint64_t *)address;
}

/* The end of what may be read. */
static inline uint64_t reach_of(const struct space_state *space, const struct site_descriptor *site,
				const uint64_t *registers, uint64_t salt)
{
	uint64_t bottom = registers[site->stack_register];

	return goroutine_top(site, registers)
		       ?: walk_table_get(&space->ring->walk_table, WALK_PAGE_KEY(bottom) + salt)
				  ?: end_of_top_page(bottom);
}

struct stack_walk stack_walker_run(const struct space_state *space,
				   const struct site_descriptor *site, const uint64_t *registers,
				   uint64_t *out, size_t room)
{
	const struct walk_table *table = &space->ring->walk_table;
	uint64_t salt = walk_salt(LOAD(space->sampler.layout)), key = WALK_SITE_KEY(site->name);
	uint64_t sp = registers[site->stack_register],
		 frame = registers[space->sampler.frame_register];
	uint64_t limit = sp + STACK_COPY_SIZE, reach = reach_of(space, site, registers, salt);

	for (uint32_t count = 0; count < MAX_RETURNS; count++) {
		union walk_rule rule = { .word = walk_table_get(table, key + salt) };

		if (rule.kind == WALK_OUTERMOST || rule.kind == WALK_UNKNOWN)
			return (struct stack_walk){ rule.kind == WALK_UNKNOWN ? PART_CUT_RETURNS
									      : PART_RETURNS,
						    count };

		uint64_t cfa = (rule.is_from_frame ? frame : sp) + (int64_t)rule.cfa_offset * WORD;
		uint64_t return_slot = cfa + (int64_t)rule.return_offset * WORD;
		uint64_t frame_slot = cfa + (int64_t)rule.frame_offset * WORD;

		if (rule.kind == WALK_NO_RULE || cfa % WORD || cfa < sp + !!count)
			break;
		if (rule.kind != WALK_LINKED && return_slot >= limit)
			return (struct stack_walk){ PART_CUT_RETURNS, count };
		if (rule.kind == WALK_UNTRIED && reach > end_of_top_page(sp))
			reach = end_of_top_page(sp);
		if (rule.kind != WALK_LINKED && return_slot >= sp && return_slot < reach)
			key = load_word(return_slot);
		else if (rule.kind == WALK_LINKED && !count)
			key = registers[space->sampler.link_register];
		else
			break;
		/* A slot below the stack pointer has been popped by an epilogue. */
		if (rule.saves_frame && frame_slot >= sp)
			frame = frame_slot < reach && frame_slot < limit ? load_word(frame_slot)
									 : 0;
		else if (!rule.saves_frame && !rule.keeps_frame)
			frame = 0;
		key &= space->sampler.address_mask;
		if (key >= WALK_SITE_KEY(0))
			break;
		if (count < room)
			out[count] = key;
		sp = cfa;
	}
	return (struct stack_walk){ .kind = PART_VOID };
}

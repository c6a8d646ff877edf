// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/indirect_jump.h"

#include "binary/symbols.h"
#include "code/frame_height.h"

enum {
	MAX_RUN_LENGTH = 16,
	MIN_CASES = 4 /* for which a compiler makes a table */
};

/* The first of the straight instructions that lead to the jump, within its own part. */
static const struct instruction *run_before(const struct cfg *cfg, const struct instruction *jump)
{
	const struct instruction *first = jump, *before;

	while (jump - first < MAX_RUN_LENGTH && (before = cfg_before(cfg, first)) &&
	       (before->flow == FLOW_NEXT || before->flow == FLOW_BRANCH) &&
	       cfg_code(cfg, before) + before->length == cfg_code(cfg, first))
		first = before;
	return first;
}

/* Unwind information can lag behind an epilogue. */
static bool releases_stack(const struct cfg *cfg, const struct instruction *first,
			   const struct instruction *jump)
{
	for (const struct instruction *step = first; step < jump; step++) {
		struct effects effects = cfg_effects(cfg, step);

		if (effects.stack_change > 0 ||
		    (effects.written & REGISTER_BIT(arch.stack_register)))
			return true;
	}
	return false;
}

/* The address of the table that the jump indexes, or 0 if the code does not say. */
static uint64_t find_table(const struct cfg *cfg, const struct instruction *first,
			   const struct instruction *jump, struct operand table)
{
	for (const struct instruction *step = jump; table.reg != NO_REGISTER && step-- > first;) {
		struct effects effects = cfg_effects(cfg, step);

		if (!(effects.written & REGISTER_BIT(table.reg)))
			continue;
		if (!effects.has_address || effects.address.is_memory || effects.address.is_indexed)
			return 0;
		table.reg = effects.address.reg;
		table.offset += effects.address.offset;
	}
	return table.reg == NO_REGISTER ? table.offset : 0;
}

/* 0 if the file does not say. */
static uint64_t table_entry(const struct cfg *cfg, uint64_t table, size_t index)
{
	uint64_t entry;

	return table && binary_read(cfg->binary, table + index * sizeof(entry), &entry,
				    sizeof(entry))
		       ? entry
		       : 0;
}

/* Not only the first entry tells: for handlers[n - 1] a compiler names the word before them. */
static bool holds_functions(const struct cfg *cfg, uint64_t table)
{
	struct range extent;

	for (size_t i = 0; i < MIN_CASES; i++) {
		uint64_t entry = table_entry(cfg, table, i);

		if (entry && symbols_extent(cfg->binary, entry, &extent) && extent.start == entry &&
		    code_is_call_target(cfg->binary, entry))
			return true;
	}
	return false;
}

static bool has_label(const struct cfg *cfg)
{
	vector_each(step, &cfg->instructions) {
		if (cfg_is_target(cfg, step))
			return true;
	}
	return false;
}

bool indirect_jump_stays_inside(const struct cfg *cfg, const struct instruction *jump,
				bool has_gaps)
{
	const struct instruction *first = run_before(cfg, jump);
	struct operand pointer = cfg_effects(cfg, jump).target;

	if (pointer.reg == NO_REGISTER && !pointer.is_indexed)
		return false;
	if (arch_is_switch(cfg_code(cfg, first), first, jump - first + 1))
		return true;

	uint64_t table = pointer.is_indexed ? find_table(cfg, first, jump, pointer) : 0;
	uint64_t entry = table_entry(cfg, table, 0);

	if (holds_functions(cfg, table))
		return false;
	if (entry)
		return entry != cfg->entry_vaddr && cfg_at(cfg, entry);
	/* A trampoline may jump on with words pushed, but has nowhere inside to go. */
	if (releases_stack(cfg, first, jump) || !has_label(cfg))
		return false;
	/* For arm64, LLVM 14 describes a path that skips the prologue as if it had a frame. */
	if (arch.link_register != NO_REGISTER && !has_gaps)
		return false;
	return frame_height_at(cfg->binary, jump->vaddr) == HEIGHT_OTHER ||
	       (pointer.is_indexed && has_gaps);
}

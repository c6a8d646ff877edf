// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/hidden_references.h"

#include "arch/register_use.h"
#include "base/map.h"
#include "code/cfg.h"
#include "dwarf/frame_rule.h"

enum {
	MAX_FUNCTIONS_READ = 16
};

struct read_search {
	struct binary *binary;
	int reg;
	struct map functions; /* those that have been looked at */
};

static bool function_reads(struct read_search *search, uint64_t vaddr);

/* It goes on past a call, since gcc knows which registers a callee leaves alone. */
static bool code_reads(struct read_search *search, const struct cfg *cfg)
{
	AUTO(vector_free) VECTOR(uint64_t) pending = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&pending, cfg->entry_vaddr);
	while (pending.count) {
		const struct instruction *step = cfg_at(cfg, pending.items[--pending.count]);
		enum result_use use = RESULT_IGNORED;

		if (!step || !map_add(&seen, step->vaddr))
			continue;
		if (arch_touches_register(cfg_code(cfg, step), step->length, search->reg, &use)) {
			if (use == RESULT_READ)
				return true;
			continue;
		}
		if (step->flow == FLOW_JUMP && step->is_indirect && cfg->has_hidden_targets)
			return true;
		if (step->flow != FLOW_JUMP && step->flow != FLOW_RETURN && step->flow != FLOW_STOP)
			vector_push(&pending, step->vaddr + step->length);
		if (step->is_indirect || (step->flow != FLOW_CALL && step->flow != FLOW_JUMP &&
					  step->flow != FLOW_BRANCH))
			continue;
		if (cfg_at(cfg, step->target))
			vector_push(&pending, step->target);
		else if (function_reads(search, step->target))
			return true;
	}
	return false;
}

static bool function_reads(struct read_search *search, uint64_t vaddr)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct error unused;

	return search->functions.count < MAX_FUNCTIONS_READ && map_add(&search->functions, vaddr) &&
	       cfg_read(search->binary, vaddr, &cfg, &unused) && code_reads(search, &cfg);
}

bool hidden_reference_is_unread(const struct scope *scope, const struct variable *parameter)
{
	const struct piece *piece = parameter->location.pieces;

	if (!parameter->type->is_nontrivial || parameter->location.count != 1 ||
	    piece->kind != PIECE_MEMORY || piece->path.reg == NO_REGISTER)
		return false;
	if (piece->path.reg == arch.stack_register)
		return piece->path.loads && !frame_rule_is_named(scope->binary, scope->vaddr,
								 piece->path.offsets[0], WORD);

	struct read_search search = { scope->binary, piece->path.reg, { 0 } };
	bool is_read = function_reads(&search, scope->vaddr);

	map_free(&search.functions);
	return !is_read;
}

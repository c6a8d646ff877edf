// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/unsafe_sequences.h"

#include "binary/go.h"
#include "code/address_taken.h"
#include "code/xrefs.h"

static void refuse(struct instruction *step, const char *refusal)
{
	step->uprobe_cost = UPROBE_REFUSED;
	step->refusal = step->refusal ?: refusal;
}

/* Where it may go on to in this function: the next instruction and its target, or NULL. */
static void successors(const struct cfg *cfg, const struct instruction *step,
		       const struct instruction *out[2])
{
	bool jumps = step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH;

	out[0] = step->flow == FLOW_NEXT || step->flow == FLOW_BRANCH ? cfg_after(cfg, step) : NULL;
	out[1] = jumps && !step->is_indirect ? cfg_at(cfg, step->target) : NULL;
}

/* A trap on the way to an exclusive store fails it, and the loop around it would never end. */
static void refuse_exclusive(struct cfg *cfg)
{
	struct instruction *all = cfg->instructions.items;
	const struct instruction *next[2];
	bool has_grown = false;

	vector_each(step, &cfg->instructions)
		has_grown |= step->exclusive == EXCLUSIVE_STORE;
	if (!has_grown)
		return;

	AUTO(free) bool *is_inside = memory_zeroed(cfg->instructions.count);

	vector_each(step, &cfg->instructions)
		is_inside[step - all] = step->exclusive == EXCLUSIVE_STORE;
	while (has_grown) {
		has_grown = false;
		for (size_t i = cfg->instructions.count; i--;) {
			if (is_inside[i] || all[i].exclusive)
				continue;
			successors(cfg, &all[i], next);
			if ((next[0] && is_inside[next[0] - all]) ||
			    (next[1] && is_inside[next[1] - all])) {
				all[i].uprobe_cost = UPROBE_REFUSED;
				all[i].is_unpatchable = true;
				all[i].refusal = "an instruction in an exclusive sequence";
				is_inside[i] = has_grown = true;
			}
		}
	}
}

static bool is_emulated(const struct cfg *cfg, const struct instruction *step)
{
	(void)cfg;
	return step->uprobe_cost == UPROBE_EMULATED;
}

static bool builds_no_frame(const struct cfg *cfg, const struct instruction *step)
{
	return cfg_effects(cfg, step).stack_change >= 0;
}

/* For each instruction, whether a path of only such ones leads from the entry through it. */
static bool *find_reached(const struct cfg *cfg,
			  bool (*is_such)(const struct cfg *, const struct instruction *))
{
	bool *is_reached = memory_zeroed(cfg->instructions.count);
	AUTO(vector_free) VECTOR(const struct instruction *) pending = { 0 };
	const struct instruction *next[2];

	vector_push(&pending, cfg_at(cfg, cfg->entry_vaddr));
	while (pending.count) {
		const struct instruction *step = pending.items[--pending.count];

		if (!step || is_reached[step - cfg->instructions.items] || !is_such(cfg, step))
			continue;
		is_reached[step - cfg->instructions.items] = true;
		successors(cfg, step, next);
		vector_push(&pending, next[0]);
		vector_push(&pending, next[1]);
	}
	return is_reached;
}

/* Without a frame to take down, a table may lead straight to any return. */
static bool has_frameless_switch(const struct cfg *cfg)
{
	AUTO(free)
	bool *is_reached = cfg->has_hidden_targets ? find_reached(cfg, builds_no_frame) : NULL;

	for (size_t i = 0; is_reached && i < cfg->instructions.count; i++) {
		const struct instruction *step = &cfg->instructions.items[i];

		if (is_reached[i] && step->flow == FLOW_JUMP && step->is_indirect)
			return true;
	}
	return false;
}

/* A function that is only ever called directly returns to its own file. */
static bool may_return_abroad(const struct cfg *cfg)
{
	return address_may_be_taken(cfg->binary, cfg->entry_vaddr) ||
	       xrefs_may_reach(cfg->binary, cfg->entry_vaddr);
}

/* If only branches lead to a return, they are the ways out in its stead. */
static void leave_by_branches(struct cfg *cfg, const struct instruction *ret)
{
	const struct instruction *before = cfg_before(cfg, ret);
	size_t at = 0;

	if (ret->vaddr == cfg->entry_vaddr ||
	    cfg_effects(cfg, ret).target.reg != arch.link_register ||
	    (before && (before->flow == FLOW_NEXT || before->flow == FLOW_CALL ||
			before->flow == FLOW_SYSTEM)))
		return;
	while (at < cfg->exits.count && cfg->exits.items[at].vaddr != ret->vaddr)
		at++;
	if (at < cfg->exits.count)
		vector_remove(&cfg->exits, at);
	vector_each(step, &cfg->instructions) {
		struct cfg_exit exit = { EXIT_RETURN, step->vaddr, .condition = step->condition };

		if (step->flow != FLOW_CALL && step->target == ret->vaddr)
			vector_push(&cfg->exits, exit);
		exit.is_fall = exit.condition.is_negated = true;
		if (step == before && step->flow == FLOW_BRANCH)
			vector_push(&cfg->exits, exit);
	}
}

/*
 * An indirect branch leaves a note that its target must be a landing pad, and the next instruction
 * clears it, unless the kernel emulates that one. If a return is reached by emulation alone, the
 * note is held against the caller, which dies of it if its own file asks for BTI.
 */
static void refuse_early_returns(struct cfg *cfg)
{
	AUTO(free) bool *is_early = find_reached(cfg, is_emulated);
	bool has_switch = has_frameless_switch(cfg);

	vector_each(step, &cfg->instructions) {
		if (step->flow != FLOW_RETURN ||
		    !(has_switch || is_early[step - cfg->instructions.items]) ||
		    !may_return_abroad(cfg))
			continue;
		refuse(step, "a return that could upset BTI in its caller");
		if (!has_switch)
			leave_by_branches(cfg, step);
	}
}

void unsafe_sequences_refuse(struct cfg *cfg)
{
	refuse_exclusive(cfg);
	/* Go code returns only to Go code. */
	if (arch_checks_branch_targets() && !cfg->binary->has_landing_pads &&
	    !go_is_go_code(cfg->binary, cfg->entry_vaddr))
		refuse_early_returns(cfg);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/uretprobe_proof.h"

#include "binary/imports.h"
#include "binary/symbols.h"

/* The kernel keeps 64 returns for a thread, and signal handlers need their share. */
enum {
	MAX_CALL_DEPTH = 16
};

static const char inspects[] = "may read its return address";
static const char moves_stack[] = "may switch stacks";

struct proof {
	const char *doubt;
	unsigned height; /* of the tree of calls below */
};

enum frame_use {
	FRAME_IS_CALLERS,
	FRAME_IS_OWN,
	FRAME_IS_DATA
};

/* Offsets are from the stack pointer at the entry. */
struct registers {
	const struct instruction *at;
	bool knows_stack;
	int64_t stack;
	enum frame_use use;
	int64_t frame;
	bool has_stacked_caller;
	int64_t caller; /* the return address */
};

static bool is_sensitive(const struct registers *now, int64_t offset)
{
	const int64_t word = sizeof(uint64_t);

	return (now->has_stacked_caller && offset > now->caller - word &&
		offset < now->caller + word) ||
	       (now->use == FRAME_IS_OWN && offset >= now->frame && offset < now->frame + 2 * word);
}

static bool may_inspect(const struct registers *now, struct operand address)
{
	if (address.reg == arch.stack_register)
		return now->knows_stack && !address.is_indexed &&
		       is_sensitive(now, now->stack + address.offset);
	if (address.reg == arch.frame_register && now->use == FRAME_IS_OWN)
		return is_sensitive(now, now->frame + address.offset);
	return address.reg == arch.frame_register && now->use == FRAME_IS_CALLERS;
}

/* Takes the registers past one instruction. */
static const char *execute(const struct cfg *cfg, struct registers *now)
{
	struct effects effects = cfg_effects(cfg, now->at);
	bool is_copy = effects.has_address && !effects.address.is_memory;
	bool sets_frame = effects.written & REGISTER_BIT(arch.frame_register);

	if (now->at->flow == FLOW_RETURN)
		return now->knows_stack && now->stack ? moves_stack : NULL;
	if (effects.link_use == LINK_READ)
		return inspects;
	if (effects.link_use == LINK_SAVED) {
		now->has_stacked_caller = true;
		now->caller = now->stack + effects.link_offset;
	}
	effects.has_address &= effects.link_use != LINK_SAVED && effects.link_use != LINK_RESTORED;
	if ((effects.written & REGISTER_BIT(arch.stack_register)) && now->at->flow != FLOW_CALL) {
		if (now->use != FRAME_IS_OWN ||
		    (effects.has_address &&
		     !(is_copy && effects.address.reg == arch.frame_register)))
			return moves_stack;
		now->knows_stack = false;
	} else if (sets_frame && is_copy && effects.address.reg == arch.stack_register &&
		   now->use == FRAME_IS_CALLERS && now->stack + effects.address.offset < 0) {
		now->use = FRAME_IS_OWN;
		now->frame = now->stack + effects.address.offset;
		return NULL;
	} else if (effects.has_address && may_inspect(now, effects.address)) {
		return inspects;
	}
	if (sets_frame)
		now->use = FRAME_IS_DATA;
	now->stack += effects.stack_change;
	return now->knows_stack && now->stack > 0 ? inspects : NULL;
}

static const char *check_stack_use(const struct cfg *cfg)
{
	AUTO(free) bool *is_seen = memory_zeroed(cfg->instructions.count);
	AUTO(vector_free) VECTOR(struct registers) pending = { 0 };

	vector_push(&pending, { .at = cfg_at(cfg, cfg->entry_vaddr),
				.knows_stack = true,
				.has_stacked_caller = arch.call_push });
	while (pending.count) {
		struct registers now = pending.items[--pending.count];

		while (now.at && !is_seen[now.at - cfg->instructions.items]) {
			const struct instruction *step = now.at;
			const char *doubt = execute(cfg, &now);

			if (doubt)
				return doubt;
			is_seen[step - cfg->instructions.items] = true;
			if (step->flow == FLOW_JUMP || step->flow == FLOW_BRANCH) {
				now.at = cfg_at(cfg, step->target);
				vector_push(&pending, now);
			}
			bool goes_on = step->flow == FLOW_NEXT || step->flow == FLOW_BRANCH ||
				       step->flow == FLOW_CALL;

			now.at = goes_on ? cfg_after(cfg, step) : NULL;
		}
	}
	return NULL;
}

static const char *check_instructions(const struct cfg *cfg)
{
	vector_each(step, &cfg->instructions) {
		if (step->is_indirect)
			return "calls or jumps through a pointer";
		if (step->flow == FLOW_SYSTEM || step->flow == FLOW_STOP)
			return "enters the kernel";
		if (step->target && imports_by_stub(cfg->binary, step->target))
			return "calls into a library";
	}
	vector_each(exit, &cfg->exits) {
		if (exit->kind == EXIT_INDIRECT)
			return "jumps to unknown code";
	}
	return check_stack_use(cfg);
}

static const struct proof *prove(struct file_plan *file, const struct cfg *cfg, unsigned depth);

static void prove_callee(struct file_plan *file, uint64_t vaddr, unsigned depth,
			 struct proof *caller)
{
	static const struct proof unknown = { "calls unknown code", 0 };
	static const struct proof deep = { "calls too deeply", 0 };
	const struct proof *callee = map_get(&file->proofs, vaddr);
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct error unused;

	if (!callee && depth == MAX_CALL_DEPTH)
		callee = &deep;
	if (!callee)
		callee = cfg_read(file->binary, vaddr, &cfg, &unused) ? prove(file, &cfg, depth + 1)
								      : &unknown;
	caller->doubt = callee->doubt ?: callee->height >= MAX_CALL_DEPTH ? deep.doubt : NULL;
	if (callee->height >= caller->height)
		caller->height = callee->height + 1;
}

static const struct proof *prove(struct file_plan *file, const struct cfg *cfg, unsigned depth)
{
	struct proof *kept = arena_alloc(&file->arena, sizeof(*kept));
	struct proof proof = { check_instructions(cfg), 0 };

	/* This is what its callees find, if they come round to it. */
	kept->doubt = "is recursive";
	map_put(&file->proofs, cfg->entry_vaddr, kept);
	vector_each(step, &cfg->instructions) {
		if (!proof.doubt && step->flow == FLOW_CALL)
			prove_callee(file, step->target, depth, &proof);
	}
	vector_each(exit, &cfg->exits) {
		if (!proof.doubt && exit->kind == EXIT_TAIL)
			prove_callee(file, exit->target, depth, &proof);
	}
	*kept = proof;
	return kept;
}

const char *uretprobe_proof_doubt(struct file_plan *file, const struct cfg *cfg)
{
	const struct proof *proof = map_get(&file->proofs, cfg->entry_vaddr);

	return (proof ?: prove(file, cfg, 0))->doubt;
}

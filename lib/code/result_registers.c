// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/result_registers.h"

#include <sys/param.h>

#include "arch/register_use.h"

enum {
	MAX_STEPS = 128
};

/* Follows one register's value forward. */
struct value_trail {
	const struct cfg *cfg;
	int reg;
	unsigned steps;
	bool is_returned; /* on some path */
};

static bool touches(const struct value_trail *trail, const struct instruction *step,
		    enum result_use *use)
{
	return arch_touches_register(cfg_code(trail->cfg, step), step->length, trail->reg, use);
}

/* A call may take it as an argument, and so may code that is not seen. */
static bool may_be_read(struct value_trail *trail, const struct instruction *step)
{
	enum result_use use;

	while (step && ++trail->steps < MAX_STEPS) {
		if (touches(trail, step, &use))
			return use == RESULT_READ;
		trail->is_returned |= step->flow == FLOW_RETURN;
		if (step->flow == FLOW_RETURN || step->flow == FLOW_STOP)
			return false;
		if (step->flow == FLOW_CALL || step->flow == FLOW_SYSTEM || step->is_indirect ||
		    (step->flow == FLOW_BRANCH &&
		     may_be_read(trail, cfg_at(trail->cfg, step->target))))
			return true;
		step = step->flow == FLOW_JUMP ? cfg_at(trail->cfg, step->target)
					       : cfg_after(trail->cfg, step);
	}
	return true;
}

/* An address in the frame is no result. It is left for an empty asm, as in Rust's black_box(). */
static bool is_frame_address(struct operand operand)
{
	return !operand.is_memory && (operand.reg == arch.stack_register ||
				      (operand.reg == arch.frame_register && operand.offset < 0));
}

static enum left_value left_by(const struct cfg *cfg, const struct instruction *step, int reg)
{
	struct value_trail value = { .cfg = cfg, .reg = reg };
	struct value_trail flags = { .cfg = cfg, .reg = arch.flags_register };
	struct assignment set;

	if (!arch_assignment(cfg_code(cfg, step), step->length, &set) || set.to.is_memory ||
	    set.to.reg != reg || is_frame_address(set.from) ||
	    may_be_read(&value, cfg_after(cfg, step)) || !value.is_returned ||
	    (set.sets_flags && may_be_read(&flags, cfg_after(cfg, step))))
		return LEFT_NOTHING;
	return set.is_load ? LEFT_LOADED : LEFT_COMPUTED;
}

enum left_value result_register_left(const struct cfg *function, int reg)
{
	enum left_value most = LEFT_NOTHING;

	for (size_t i = function->instructions.count; i-- && most != LEFT_COMPUTED;) {
		enum left_value left = left_by(function, &function->instructions.items[i], reg);

		most = MAX(most, left);
	}
	return most;
}

static bool is_join(const struct cfg *cfg, const struct instruction *step)
{
	if (!cfg_is_target(cfg, step))
		return false;

	size_t ways = cfg_runs_into(cfg, step);

	vector_each(other, &cfg->instructions)
		ways += other->target == step->vaddr;
	return ways > 1;
}

static bool is_read(struct value_trail *trail, const struct instruction *step)
{
	const struct cfg *cfg = trail->cfg;
	enum result_use use;

	while (step && ++trail->steps < MAX_STEPS && !is_join(cfg, step)) {
		/* A push of any register may be there to align the stack. */
		if (touches(trail, step, &use))
			return use == RESULT_READ && !cfg_effects(cfg, step).stack_change;
		if (step->flow == FLOW_BRANCH && is_read(trail, cfg_at(cfg, step->target)))
			return true;
		if (step->flow == FLOW_JUMP && !step->is_indirect)
			step = cfg_at(cfg, step->target);
		else if (step->flow == FLOW_NEXT || step->flow == FLOW_BRANCH)
			step = cfg_after(cfg, step);
		else
			break;
	}
	return false;
}

bool result_register_is_read(const struct cfg *caller, const struct instruction *call, int reg)
{
	return call->flow == FLOW_CALL &&
	       is_read(&(struct value_trail){ .cfg = caller, .reg = reg }, cfg_after(caller, call));
}

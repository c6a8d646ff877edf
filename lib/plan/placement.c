// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/placement.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "code/xrefs.h"

enum {
	MAX_SLIDE = 12
};

const char *place_refusal(const struct instruction *instruction, struct constraints constraints)
{
	return constraints.capabilities->refusal(instruction, constraints.has_shadow_stack)
		       ?: instruction->is_unpatchable ? instruction->refusal
						      : NULL;
}

static bool is_cheapest(const struct instruction *instruction, struct constraints constraints)
{
	return constraints.capabilities->hit_ns(instruction) <=
	       constraints.capabilities->min_hit_ns;
}

/* Whether a probe may move across this instruction, which is not a jump. */
static bool can_cross(const struct effects *effects, struct constraints constraints)
{
	uint64_t kept = constraints.registers | REGISTER_BIT(arch.stack_register);

	/* A uretprobe, which needs the stack pointer, must come before any use of the address. */
	if (effects->link_use && constraints.stack_pointer)
		return false;
	if (arch.link_register != NO_REGISTER && effects->link_use != LINK_SIGNED)
		kept |= REGISTER_BIT(arch.link_register);
	return !(effects->written & kept) && !(effects->writes_floats && constraints.floats) &&
	       !(effects->writes_memory && constraints.memory) &&
	       !(effects->stack_change && constraints.stack_pointer);
}

/* A call that crashed before its probe would be missing from the trace, and the most wanted. */
static bool may_fault(const struct cfg *cfg, const struct effects *effects)
{
	return effects->may_fault && !(cfg->binary->is_go && effects->has_address &&
				       effects->address.reg == arch.goroutine_register);
}

static bool has_short_jump(struct binary *binary, uint64_t from, uint64_t to)
{
	AUTO(cfg_free) struct cfg other = { 0 };
	struct range extent;
	struct error unused;

	if (!symbols_extent(binary, from, &extent))
		return false;
	if (!cfg_read(binary, extent.start, &other, &unused))
		return true;

	const struct instruction *jump = cfg_around(&other, from);

	return jump && jump->target == to;
}

/* Hand-written functions share code: mempcpy jumps into the middle of memmove. */
static bool is_entered_by_others(const struct cfg *cfg, uint64_t vaddr)
{
	AUTO(vector_free) xref_vector jumps = { 0 };

	if (!xrefs_find_short(cfg->binary, vaddr, &jumps))
		return true;
	vector_each(jump, &jumps) {
		if (!cfg_around(cfg, jump->from_vaddr) &&
		    has_short_jump(cfg->binary, jump->from_vaddr, vaddr))
			return true;
	}
	return xrefs_may_reach(cfg->binary, vaddr);
}

/* Whether every way to the instructions after `first`, up to `last`, is through `first`. */
static bool is_one_way(const struct cfg *cfg, const struct instruction *first,
		       const struct instruction *last)
{
	for (const struct instruction *step = first + 1; step <= last; step++) {
		/* A linker lets direct calls and jumps skip endbr64, and they are calls too. */
		bool is_entry =
			first->vaddr == cfg->entry_vaddr && first->is_nop && step == first + 1;

		if (cfg_is_target(cfg, step) ||
		    (!is_entry && is_entered_by_others(cfg, step->vaddr)))
			return false;
	}
	return true;
}

static bool is_ordered(struct constraints constraints, const struct instruction *instruction)
{
	return constraints.order && map_get(constraints.order, instruction->vaddr);
}

/* Whether the place is better than the one so far, which may be none. */
static bool improves(const struct place *place, const struct place *so_far,
		     struct constraints constraints)
{
	return !place_refusal(place->instruction, constraints) &&
	       (!so_far->instruction || is_cheapest(place->instruction, constraints));
}

bool place_entry(const struct cfg *cfg, struct constraints constraints, struct place *out,
		 struct error *err)
{
	const struct instruction *first = cfg_at(cfg, cfg->entry_vaddr);
	struct place place = { .instruction = first };

	*out = (struct place){ 0 };
	if (!first)
		return fail(err, "it has no code");
	for (int i = 0; place.instruction && i < MAX_SLIDE; i++) {
		const struct instruction *step = place.instruction;
		struct effects effects = cfg_effects(cfg, step);
		/*
		 * No jump table leads to before the first push, or the stack would grow for ever.
		 */
		bool is_off_tables = !cfg->has_hidden_targets || step == first ||
				     (!place.stack_delta && effects.stack_change < 0);

		if (is_off_tables && improves(&place, out, constraints) &&
		    is_one_way(cfg, first, step))
			*out = place;
		if ((out->instruction &&
		     (is_cheapest(out->instruction, constraints) || may_fault(cfg, &effects))) ||
		    step->flow != FLOW_NEXT || !can_cross(&effects, constraints) ||
		    is_ordered(constraints, step))
			break;
		place.instruction = cfg_after(cfg, step);
		place.stack_delta -= effects.stack_change;
	}
	return out->instruction || fail(err, "it begins with %s, which cannot be probed",
					place_refusal(first, constraints));
}

/* Whether this is the stack protector's test, which every way to the epilogue passes. */
static bool is_stack_check(const struct cfg *cfg, const struct instruction *branch)
{
	const struct instruction *call =
		branch->flow == FLOW_BRANCH ? cfg_at(cfg, branch->target) : NULL;
	const char *callee = call && call->flow == FLOW_CALL ? cfg_callee_name(cfg, call) : NULL;

	return callee && text_starts(callee, "__stack_chk_fail");
}

/*
 * A probe on a branch also fires when it is taken, which in a loop would cost more than it saves.
 */
static bool is_seldom_taken(const struct cfg *cfg, const struct instruction *branch)
{
	const struct instruction *target = cfg_at(cfg, branch->target);

	if ((target && target->flow == FLOW_CALL && !cfg_after(cfg, target)) ||
	    is_stack_check(cfg, branch))
		return true;
	vector_each(step, &cfg->instructions) {
		if (step->flow != FLOW_CALL && step->target && step->target <= step->vaddr)
			return false;
	}
	return true;
}

/* Moves the place one instruction back, if the exit is sure to follow from there. */
static bool step_back(const struct cfg *cfg, struct constraints constraints, struct place *place)
{
	const struct instruction *before = cfg_before(cfg, place->instruction);

	if (!before || place->condition.code || is_ordered(constraints, place->instruction))
		return false;

	struct effects effects = cfg_effects(cfg, before);

	/* A return that checks a signature cannot be probed, and directly follows this. */
	if (effects.link_use == LINK_RESTORED && place->caller == CALLER_AS_AT_ENTRY) {
		effects.written &= ~REGISTER_BIT(arch.link_register);
		place->caller = CALLER_ON_STACK;
		place->caller_at = effects.link_offset - place->stack_delta - effects.stack_change;
	}
	if (before->flow == FLOW_BRANCH && is_seldom_taken(cfg, before)) {
		place->condition = before->condition;
		place->condition.is_negated = true;
	} else if (before->flow != FLOW_NEXT || !can_cross(&effects, constraints) ||
		   effects.may_fault || effects.writes_memory) {
		return false;
	}
	place->instruction = before;
	place->stack_delta += effects.stack_change;
	return true;
}

bool place_exit(const struct cfg *cfg, const struct cfg_exit *exit, struct constraints constraints,
		struct place *out, struct error *err)
{
	const struct instruction *last = cfg_at(cfg, exit->vaddr);
	struct place place = { .instruction = last,
			       .condition = exit->condition,
			       .stack_delta = -exit->height };

	if (exit->is_fall)
		place.stack_delta += cfg_effects(cfg, last).stack_change;
	if (last->flow == FLOW_RETURN && arch.link_register != NO_REGISTER) {
		place.caller_at = cfg_effects(cfg, last).target.reg;
		constraints.registers |= REGISTER_BIT(place.caller_at);
		if (place.caller_at != arch.link_register)
			place.caller = CALLER_IN_REGISTER;
	}
	*out = (struct place){ 0 };
	for (int i = 0; i < MAX_SLIDE; i++) {
		bool is_off_tables = !cfg->has_hidden_targets || place.instruction == last ||
				     is_stack_check(cfg, place.instruction);

		if (is_off_tables && improves(&place, out, constraints) &&
		    is_one_way(cfg, place.instruction, last))
			*out = place;
		if ((out->instruction && is_cheapest(out->instruction, constraints)) ||
		    !step_back(cfg, constraints, &place))
			break;
	}
	return out->instruction || fail(err, "it leaves by %s, which cannot be probed",
					place_refusal(last, constraints));
}

bool place_return_site(const struct cfg *cfg, const struct instruction *call,
		       struct constraints constraints, struct place *out)
{
	/* The return address is read from just below the stack, where a push would overwrite it. */
	constraints.memory = true;
	*out = (struct place){ .instruction = cfg_after(cfg, call),
			       .stack_delta = -arch.call_push };
	while (out->instruction && place_refusal(out->instruction, constraints)) {
		struct effects effects = cfg_effects(cfg, out->instruction);

		if (out->instruction->flow != FLOW_NEXT || !can_cross(&effects, constraints))
			return false;
		out->instruction = cfg_after(cfg, out->instruction);
		out->stack_delta -= effects.stack_change;
	}
	return out->instruction;
}

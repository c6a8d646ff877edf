// SPDX-License-Identifier: GPL-2.0-or-later
#include "unwind/simple_rule.h"

#include "unwind/rule.h"

static const struct saved_register *find_saved(const struct unwind_rule *rule, int reg)
{
	for (size_t i = 0; i < rule->saved_count; i++) {
		if (rule->saved[i].reg == reg)
			return &rule->saved[i];
	}
	return NULL;
}

static bool is_in_frame(const struct saved_register *saved)
{
	return saved && !saved->is_value && !saved->formula.ops &&
	       saved->formula.base == NO_REGISTER;
}

bool simple_rule_of(const struct unwind_step *step, struct simple_rule *out)
{
	const struct unwind_rule *rule = step->rule;

	if (!rule)
		return false;
	if (rule->kind == RULE_OUTERMOST || rule->kind == RULE_UNKNOWN) {
		*out = (struct simple_rule){ .kind = rule->kind == RULE_UNKNOWN
							     ? SIMPLE_UNKNOWN
							     : SIMPLE_OUTERMOST };
		return true;
	}

	const struct saved_register *pc = find_saved(rule, rule->return_register),
				    *frame = find_saved(rule, arch.frame_register);
	bool is_linked = !pc && rule->return_register == arch.link_register &&
			 (rule->unchanged & REGISTER_BIT(rule->return_register));

	if (rule->kind != RULE_CALLED || rule->is_guess || rule->loses_stack || rule->cfa.ops ||
	    (rule->cfa.base != arch.stack_register && rule->cfa.base != arch.frame_register) ||
	    find_saved(rule, arch.stack_register) || (!is_linked && !is_in_frame(pc)))
		return false;
	*out = (struct simple_rule){
		.kind = is_linked ? SIMPLE_LINKED : SIMPLE_STACKED,
		.is_from_frame = rule->cfa.base == arch.frame_register,
		.keeps_frame = !frame && (rule->unchanged & REGISTER_BIT(arch.frame_register)),
		.saves_frame = is_in_frame(frame),
		.cfa_offset = rule->cfa.offset,
		.return_offset = pc ? pc->formula.offset : 0,
		.frame_offset = is_in_frame(frame) ? frame->formula.offset : 0,
	};
	return true;
}

bool simple_rule_is_at_return(const struct unwind_step *step)
{
	return step->rule && (step->rule->follows_call || step->rule->kind == RULE_OUTERMOST);
}

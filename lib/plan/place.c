// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/place.h"

/* Whether a probe may move across this instruction, which is not a jump. */
static bool can_cross(const struct effects *effects, struct needs needs)
{
	uint64_t kept = needs.registers | REGISTER_BIT(arch.stack_register);

	if (arch.link_register != NO_REGISTER)
		kept |= REGISTER_BIT(arch.link_register);
	return !(effects->written & kept) && !(effects->writes_memory && needs.memory) &&
	       !(effects->stack_change && needs.stack_pointer);
}

bool place_entry(const struct body *body, struct needs needs, struct place *out, struct error *err)
{
	const struct instruction *first = body_at(body, body->entry_vaddr);

	for (*out = (struct place){ .instruction = first };
	     out->instruction->cost == PROBE_REFUSED;) {
		const struct instruction *next = body_after(body, out->instruction);
		struct effects effects = body_effects(body, out->instruction);

		if (out->instruction->flow != FLOW_NEXT || !can_cross(&effects, needs) || !next ||
		    body_is_target(body, next) || body->has_hidden_targets)
			return fail(err, "it begins with %s, which cannot be probed",
				    first->refusal);
		out->instruction = next;
		out->stack_delta -= effects.stack_change;
	}
	return true;
}

bool place_exit(const struct body *body, const struct body_exit *exit, struct needs needs,
		struct place *out, struct error *err)
{
	const struct instruction *last = body_at(body, exit->vaddr);

	*out = (struct place){ .instruction = last, .condition = exit->condition };
	if (exit->is_fall)
		out->stack_delta = body_effects(body, last).stack_change;
	while (out->instruction->cost == PROBE_REFUSED) {
		const struct instruction *before = body_before(body, out->instruction);
		struct effects effects =
			before ? body_effects(body, before) : (struct effects){ 0 };

		if (!before || before->flow != FLOW_NEXT || exit->condition.code ||
		    !can_cross(&effects, needs) || body_is_target(body, out->instruction) ||
		    body->has_hidden_targets)
			return fail(err, "it leaves by %s, which cannot be probed", last->refusal);
		out->instruction = before;
		out->stack_delta += effects.stack_change;
	}
	return true;
}

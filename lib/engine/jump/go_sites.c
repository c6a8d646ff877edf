// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/go_sites.h"

#include <sys/param.h>

#include "binary/go.h"

/* Compiled code loads it in a wrapper that assembly calls, and after a call of assembly. */
static bool is_about_to_be_loaded(const struct binary *binary, uint64_t vaddr)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);
	uint8_t code[MAX_INSTRUCTION_SIZE];
	struct instruction step;
	struct effects effects;

	for (; segment && vaddr < segment->vaddrs.end; vaddr += step.length) {
		size_t size = MIN(sizeof(code), segment->vaddrs.end - vaddr);

		if (!binary_read(binary, vaddr, code, size) ||
		    !arch_decode(code, size, vaddr, &step))
			break;
		if (step.flow != FLOW_NEXT)
			return false;
		arch_effects(code, &step, &effects);
		if (effects.written & REGISTER_BIT(arch.goroutine_register))
			return true;
	}
	return true;
}

/* The planner has seen to entries and exits. */
bool go_site_lacks_goroutine(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->kind == ACTION_ENTER || action_leaves(action->kind))
			return false;
	}
	return site->is_go && (go_is_assembly(site->binary, site->vaddr) ||
			       is_about_to_be_loaded(site->binary, site->vaddr));
}

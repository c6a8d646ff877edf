// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/cfg.h"

#include "binary/imports.h"
#include "binary/symbols.h"
#include "code/code_parts.h"

void cfg_free(struct cfg *cfg)
{
	vector_each(part, &cfg->parts) {
		free(part->code);
		free(part->marks);
	}
	vector_free(&cfg->parts);
	vector_free(&cfg->instructions);
	vector_free(&cfg->exits);
}

const struct instruction *cfg_around(const struct cfg *cfg, uint64_t vaddr)
{
	size_t after = vector_bisect(&cfg->instructions, it->vaddr <= vaddr);
	const struct instruction *last = after ? &cfg->instructions.items[after - 1] : NULL;

	return last && vaddr - last->vaddr < last->length ? last : NULL;
}

const struct instruction *cfg_at(const struct cfg *cfg, uint64_t vaddr)
{
	const struct instruction *around = cfg_around(cfg, vaddr);

	return around && around->vaddr == vaddr ? around : NULL;
}

const struct instruction *cfg_before(const struct cfg *cfg, const struct instruction *instruction)
{
	if (instruction == cfg->instructions.items)
		return NULL;

	const struct instruction *before = instruction - 1;

	return before->vaddr + before->length == instruction->vaddr ? before : NULL;
}

const struct instruction *cfg_after(const struct cfg *cfg, const struct instruction *instruction)
{
	if (instruction == vector_last(&cfg->instructions))
		return NULL;
	return cfg_before(cfg, instruction + 1) ? instruction + 1 : NULL;
}

bool cfg_runs_into(const struct cfg *cfg, const struct instruction *instruction)
{
	const struct instruction *before = cfg_before(cfg, instruction);

	return before && before->flow != FLOW_JUMP && before->flow != FLOW_RETURN &&
	       before->flow != FLOW_STOP;
}

bool cfg_is_target(const struct cfg *cfg, const struct instruction *instruction)
{
	return *code_parts_mark(code_parts_at(cfg, instruction->vaddr), instruction->vaddr) &
	       MARK_TARGET;
}

const uint8_t *cfg_code(const struct cfg *cfg, const struct instruction *instruction)
{
	const struct cfg_part *part = code_parts_at(cfg, instruction->vaddr);

	return part->code + (instruction->vaddr - part->vaddrs.start);
}

struct effects cfg_effects(const struct cfg *cfg, const struct instruction *instruction)
{
	struct effects effects;

	arch_effects(cfg_code(cfg, instruction), instruction, &effects);
	return effects;
}

const char *cfg_callee_name(const struct cfg *cfg, const struct instruction *call)
{
	const struct import *import =
		call->is_indirect
			? imports_by_slot(cfg->binary, cfg_effects(cfg, call).target.offset)
			: imports_by_stub(cfg->binary, call->target);
	struct symbols own = symbols_at(cfg->binary, call->target);

	return import ? import->raw : own.count ? own.items[0].raw : NULL;
}

bool cfg_address(const struct cfg *cfg, const struct instruction *instruction, struct operand *out)
{
	struct effects effects = cfg_effects(cfg, instruction);

	*out = effects.address;
	if (!effects.has_address || effects.is_page)
		return false;
	/* Only instructions of one size are too short for a whole address. */
	for (const struct instruction *step = instruction; arch.instruction_size &&
							   out->reg != NO_REGISTER &&
							   step-- > cfg->instructions.items;) {
		effects = cfg_effects(cfg, step);
		if (effects.is_page && (effects.written & REGISTER_BIT(out->reg))) {
			out->reg = NO_REGISTER;
			out->offset += effects.address.offset;
		} else if (effects.written & REGISTER_BIT(out->reg)) {
			break;
		}
	}
	return out->reg == NO_REGISTER;
}

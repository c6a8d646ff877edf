// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/ms_abi.h"

#include <sys/param.h>

#include "arch/prologue.h"
#include "arch/register_use.h"
#include "binary/symbols.h"

enum {
	PRESERVED_REGISTERS = 2
};

static size_t skip_pushes(const uint8_t *code, size_t size)
{
	struct instruction step;
	struct effects effects;
	size_t at = 0;

	for (; arch_decode(code + at, size - at, at, &step); at += step.length) {
		arch_effects(code + at, &step, &effects);
		if (step.flow != FLOW_NEXT ||
		    !(effects.stack_change ||
		      effects.written == REGISTER_BIT(arch.frame_register)) ||
		    (!effects.stack_change && effects.address.reg != arch.stack_register))
			break;
	}
	return at;
}

bool ms_abi_is_possible(const struct scope *scope)
{
	uint8_t code[PROLOGUE_BYTES];
	struct range extent;

	if (arch.link_register != NO_REGISTER ||
	    !symbols_extent(scope->binary, scope->vaddr, &extent))
		return false;

	size_t size = MIN(extent.end - scope->vaddr, sizeof(code));

	if (!binary_read(scope->binary, scope->vaddr, code, size))
		return false;

	size_t start = skip_pushes(code, size);

	for (int i = 0; i < arch.argument_count; i++) {
		int reg = arch.argument_registers[i];

		if (scope_uses_register(scope, reg) ||
		    register_use_is_read(code + start, size - start, reg))
			return i >= PRESERVED_REGISTERS;
	}
	return false;
}

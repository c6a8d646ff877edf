// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/emulator.h"

enum {
	MOST_STEPS = 256
};

struct machine machine_at_entry(int register_count, struct prologue *out)
{
	struct machine machine = { .out = out };

	*out = (struct prologue){ .may_build_later = true };
	for (int reg = 0; reg < GENERAL_REGISTERS; reg++)
		out->registers[reg] = machine.registers[reg] = piece_missing(NOT_IN_PLACE);
	for (int reg = 0; reg < register_count; reg++) {
		machine.registers[reg] = piece_of(PIECE_VALUE, reg, 0);
		machine.registers[reg].size = WORD;
	}
	out->registers[arch.stack_register] = machine.registers[arch.stack_register];
	return machine;
}

bool machine_is_on_stack(const struct piece *address)
{
	return address->kind == PIECE_VALUE && address->path.reg == arch.stack_register &&
	       !address->path.loads;
}

struct piece machine_address(const struct machine *machine, int base, int64_t offset)
{
	if (base == NO_REGISTER || machine->registers[base].size != WORD)
		return piece_missing(NOT_IN_PLACE);

	struct piece address = machine->registers[base];

	path_add(&address.path, offset);
	return address;
}

struct piece machine_load(const struct machine *machine, struct piece address)
{
	const struct prologue *out = machine->out;

	if (!machine_is_on_stack(&address) || out->spill_count == MOST_SPILLS)
		return piece_missing(NOT_IN_PLACE);
	for (size_t i = out->spill_count; i--;) {
		uint64_t distance = address.path.addend - out->spills[i].offset;

		if (!distance)
			return out->spills[i];
		if (distance < out->spills[i].size || -distance < WORD / 2)
			return piece_missing(NOT_IN_PLACE);
	}
	if (address.path.addend < arch.call_push)
		return piece_missing(NOT_IN_PLACE);
	path_load(&address.path);
	return address;
}

void machine_store(struct machine *machine, struct piece address, struct piece value, size_t size)
{
	struct prologue *out = machine->out;

	if (!machine_is_on_stack(&address) || out->spill_count == MOST_SPILLS)
		return;
	value.offset = address.path.addend;
	if (value.kind == PIECE_MISSING)
		value.size = size;
	out->spills[out->spill_count++] = value;
}

void machine_set(struct machine *machine, int reg, struct piece value)
{
	machine->registers[reg] = value;
	if (!(machine->written & REGISTER_BIT(reg)) && reg != arch.stack_register)
		machine->out->registers[reg] = value;
	machine->written |= REGISTER_BIT(reg);
}

static enum result_use follow(const uint8_t *code, size_t size, size_t at, int reg, unsigned *steps)
{
	enum result_use use = RESULT_IGNORED;
	struct instruction step;

	while (at < size && ++*steps < MOST_STEPS && arch_decode(code + at, size - at, at, &step)) {
		if (machine_touches(code + at, step.length, reg, &use))
			return use;
		at += step.length;
		if (step.flow == FLOW_RETURN)
			return reg == arch.result_register ? RESULT_PASSED_ON : RESULT_IGNORED;
		if (step.flow == FLOW_NEXT)
			continue;
		if ((step.flow != FLOW_JUMP && step.flow != FLOW_BRANCH) || step.is_indirect)
			break;
		if (step.flow == FLOW_BRANCH && (use = follow(code, size, at, reg, steps)))
			return use;
		at = step.target;
	}
	return RESULT_IGNORED;
}

enum result_use prologue_result_use(const uint8_t *code, size_t size, size_t at)
{
	unsigned steps = 0;

	return follow(code, size, at, arch.result_register, &steps);
}

bool prologue_reads(const uint8_t *code, size_t size, int reg)
{
	unsigned steps = 0;

	return follow(code, size, 0, reg, &steps) == RESULT_READ;
}

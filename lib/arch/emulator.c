// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/emulator.h"

struct emulator emulator_at_entry(int register_count, struct prologue *out)
{
	struct emulator emulator = { .out = out };

	*out = (struct prologue){ .may_build_later = true };
	for (int reg = 0; reg < TRACKED_REGISTERS; reg++)
		out->registers[reg] = emulator.registers[reg] = piece_missing(NOT_IN_PLACE);
	for (int reg = 0; reg < FLOAT_LOW + (int)arch.float_count; reg++) {
		if (reg >= register_count && !register_is_float(reg))
			continue;
		emulator.registers[reg] = piece_of(PIECE_VALUE, reg, 0);
		emulator.registers[reg].size = WORD;
	}
	out->registers[arch.stack_register] = emulator.registers[arch.stack_register];
	return emulator;
}

bool emulator_is_on_stack(const struct piece *address)
{
	return address->kind == PIECE_VALUE && address->path.reg == arch.stack_register &&
	       !address->path.loads;
}

struct piece emulator_address(const struct emulator *emulator, int base, int64_t offset)
{
	if (base == NO_REGISTER || emulator->registers[base].size != WORD)
		return piece_missing(NOT_IN_PLACE);

	struct piece address = emulator->registers[base];

	path_add(&address.path, offset);
	return address;
}

struct piece emulator_load(const struct emulator *emulator, struct piece address)
{
	const struct prologue *out = emulator->out;

	if (!emulator_is_on_stack(&address) || out->spill_count == MAX_SPILLS)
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

void emulator_store(struct emulator *emulator, struct piece address, struct piece value,
		    size_t size)
{
	struct prologue *out = emulator->out;

	if (!emulator_is_on_stack(&address) || out->spill_count == MAX_SPILLS)
		return;
	value.offset = address.path.addend;
	if (value.kind == PIECE_MISSING)
		value.size = size;
	out->spills[out->spill_count++] = value;
	/* Of a whole SIMD register, only the low half is followed. */
	if (value.size < size && size > WORD) {
		path_add(&address.path, value.size);
		emulator_store(emulator, address, piece_missing(NOT_IN_PLACE), size - value.size);
	}
}

void emulator_set(struct emulator *emulator, int reg, struct piece value)
{
	emulator->registers[reg] = value;
	if (!emulator->is_written[reg] && reg != arch.stack_register)
		emulator->out->registers[reg] = value;
	emulator->is_written[reg] = true;
}

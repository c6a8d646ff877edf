// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/emulator.h"
#include "arch/x86_64/operands.h"

enum {
	REGISTER_COUNT = 16,
	PROBED_PAGE = 4096, /* a large frame is built a page at a time */
};

static bool is_high_byte(ZydisRegister reg)
{
	return reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
}

static struct piece address_of(const struct emulator *emulator, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index != ZYDIS_REGISTER_NONE)
		return piece_missing(NOT_IN_PLACE);
	return emulator_address(emulator, operands_register(operand->mem.base),
				operand->mem.disp.value);
}

static struct piece value_of(const struct emulator *emulator, const ZydisDecodedOperand *operand)
{
	struct piece value = piece_missing(NOT_IN_PLACE);

	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		value = emulator_load(emulator, address_of(emulator, operand));
	else if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || is_high_byte(operand->reg.value))
		return value;
	else if (operands_register(operand->reg.value) != NO_REGISTER)
		value = emulator->registers[operands_register(operand->reg.value)];
	else
		value = piece_missing(IN_FLOAT_REGISTER);
	if (value.size > operand->size / 8u)
		value.size = operand->size / 8u;
	return value;
}

static void store(struct emulator *emulator, const ZydisDecodedOperand *operand, struct piece value)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		emulator_store(emulator, address_of(emulator, operand), value, operand->size / 8u);
	else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		 operands_register(operand->reg.value) != NO_REGISTER)
		emulator_set(emulator, operands_register(operand->reg.value),
			     is_high_byte(operand->reg.value) ? piece_missing(NOT_IN_PLACE)
							      : value);
}

/* A push of a register that still has its value from the entry is part of the frame. */
static void grow_stack(struct emulator *emulator, uint64_t bytes, bool is_frame)
{
	struct piece *pointer = &emulator->registers[arch.stack_register];

	path_add(&pointer->path, -bytes);
	emulator->is_frame_built |= !is_frame;
	if (!emulator->is_frame_built)
		emulator->out->registers[arch.stack_register] = *pointer;
	emulator->out->may_build_later = false;
}

static bool is_saved_by_push(const struct emulator *emulator, const ZydisDecodedOperand *operand)
{
	int reg = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
			  ? operands_register(operand->reg.value)
			  : NO_REGISTER;

	for (int i = 0; i < arch.argument_count; i++) {
		if (reg == arch.argument_registers[i])
			return false;
	}
	return reg != NO_REGISTER && !emulator->is_written[reg];
}

static void forget_written(struct emulator *emulator, const struct with_operands *decoded)
{
	for (int i = 0; i < decoded->instruction.operand_count; i++) {
		if (decoded->operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			store(emulator, &decoded->operands[i], piece_missing(NOT_IN_PLACE));
	}
}

/* Whether it copies the low bytes of its second operand to its first. */
static bool is_float_move(const struct with_operands *decoded)
{
	switch (decoded->instruction.mnemonic) {
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_MOVSD:
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_MOVQ:
	case ZYDIS_MNEMONIC_MOVAPS:
	case ZYDIS_MNEMONIC_MOVAPD:
	case ZYDIS_MNEMONIC_MOVLPS:
	case ZYDIS_MNEMONIC_MOVLPD:
	case ZYDIS_MNEMONIC_VMOVSS:
	case ZYDIS_MNEMONIC_VMOVSD:
	case ZYDIS_MNEMONIC_VMOVD:
	case ZYDIS_MNEMONIC_VMOVQ:
	case ZYDIS_MNEMONIC_VMOVAPS:
	case ZYDIS_MNEMONIC_VMOVAPD:
	case ZYDIS_MNEMONIC_VMOVLPS:
	case ZYDIS_MNEMONIC_VMOVLPD:
		return decoded->instruction.operand_count_visible == 2;
	default:
		return false;
	}
}

static void step(struct emulator *emulator, const struct with_operands *decoded)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	bool has_two = decoded->instruction.operand_count_visible == 2;
	bool has_number = has_two && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
	bool sets_stack = has_two && to->type == ZYDIS_OPERAND_TYPE_REGISTER &&
			  to->reg.value == ZYDIS_REGISTER_RSP;

	if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
		grow_stack(emulator, WORD, is_saved_by_push(emulator, to));
	} else if (mnemonic == ZYDIS_MNEMONIC_SUB && sets_stack && has_number) {
		/* Other conventions push argument registers before this, to preserve them. */
		emulator->is_frame_built &= emulator->has_sized_frame;
		emulator->has_sized_frame = true;
		grow_stack(emulator, from->imm.value.u, true);
		emulator->is_frame_built |= from->imm.value.u != PROBED_PAGE;
	} else if (mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
		   mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
		   is_float_move(decoded)) {
		store(emulator, to, value_of(emulator, from));
	} else if (mnemonic == ZYDIS_MNEMONIC_AND && has_number && to->size == 8 &&
		   from->imm.value.u == 1) {
		/* Unoptimised code masks a bool, which is 0 or 1 already. */
		store(emulator, to, value_of(emulator, to));
	} else {
		forget_written(emulator, decoded);
	}
	if (sets_stack && mnemonic != ZYDIS_MNEMONIC_ADD &&
	    !emulator_is_on_stack(&emulator->registers[arch.stack_register]))
		emulator->out->registers[arch.stack_register] = piece_missing(NOT_IN_PLACE);
}

static bool leaves(const struct with_operands *decoded)
{
	ZydisInstructionCategory category = decoded->instruction.meta.category;

	return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET ||
	       category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR ||
	       category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT;
}

void prologue_read(const uint8_t *code, size_t size, struct prologue *out)
{
	struct emulator emulator = emulator_at_entry(REGISTER_COUNT, out);
	struct with_operands decoded;

	for (;
	     operands_decode(code + out->length, size - out->length, &decoded) && !leaves(&decoded);
	     out->length += decoded.instruction.length)
		step(&emulator, &decoded);
	memcpy(out->final, emulator.registers, sizeof(emulator.registers));

	/* It stopped in the loop, or at the call, that builds a large frame. */
	const struct piece *pointer = &out->registers[arch.stack_register];

	if (!emulator.is_frame_built && pointer->path.addend <= -PROBED_PAGE)
		out->registers[arch.stack_register] = piece_missing(NOT_IN_PLACE);
}

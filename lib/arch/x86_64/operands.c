// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86_64/operands.h"

#include "arch/register_use.h"
#include "arch/x86_64/registers.h"
#include "base/text.h"

bool operands_decode(const uint8_t *code, size_t size, struct with_operands *out)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, code, size, &out->instruction, out->operands));
}

int operands_register(ZydisRegister reg)
{
	static const int numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_FLAGS)
		return FLAGS;
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM15)
		return FLOAT_LOW + (int)(whole - ZYDIS_REGISTER_ZMM0);
	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return NO_REGISTER;
	return numbers[whole - ZYDIS_REGISTER_RAX];
}

/* The idioms that name a register as an input, and set it whatever it held. */
static bool ignores_input(const struct with_operands *decoded)
{
	const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_OR)
		return from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && from->imm.value.s == -1;
	return (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_SBB) &&
	       to->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       from->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value == from->reg.value;
}

/*
 * Many operations on one float keep the rest of a register, and so seem to read it. Others clear a
 * register by naming it twice. Only the last operand of the first kind is an input.
 */
static bool is_float_input(const struct with_operands *decoded, int index)
{
	const ZydisDecodedInstruction *info = &decoded->instruction;
	const char *name = ZydisMnemonicGetString(info->mnemonic);
	int last = info->operand_count_visible - 1;

	while (last > 0 && decoded->operands[last].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		last--;
	name += *name == 'v';
	if (strstr(name, "xor") || text_starts(name, "pcmpeq"))
		return last < 1 || decoded->operands[last].type != ZYDIS_OPERAND_TYPE_REGISTER ||
		       decoded->operands[last].reg.value != decoded->operands[last - 1].reg.value;
	return index == last || !(text_starts(name, "cvt") || text_starts(name, "mov") ||
				  strstr(name, "sqrt") || text_starts(name, "round") ||
				  text_starts(name, "rcp") || text_starts(name, "rndscale"));
}

static bool touches(const struct with_operands *decoded, int reg, enum result_use *use)
{
	const ZydisDecodedOperand *operands = decoded->operands;
	ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
	bool is_clearing = ignores_input(decoded);
	bool is_read = false, is_written = false;

	for (int i = 0; mnemonic != ZYDIS_MNEMONIC_NOP && i < decoded->instruction.operand_count;
	     i++) {
		if (operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			is_read |= operands_register(operands[i].mem.base) == reg ||
				   operands_register(operands[i].mem.index) == reg;
		if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    operands_register(operands[i].reg.value) != reg)
			continue;
		if (register_is_float(reg))
			is_clearing = !is_float_input(decoded, i);
		is_read |= !is_clearing && operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_READ;
		is_written |= operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	}
	*use = is_read ? RESULT_READ : RESULT_IGNORED;
	return is_read || is_written;
}

bool arch_touches_register(const uint8_t *code, size_t size, int reg, enum result_use *use)
{
	struct with_operands decoded;

	return operands_decode(code, size, &decoded) && touches(&decoded, reg, use);
}

/* With NO_REGISTER unless it is a register, or an address with a base and no index. */
static struct operand plain_operand(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return (struct operand){ .reg = operands_register(operand->reg.value) };
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
		return (struct operand){ .reg = NO_REGISTER };

	bool is_indexed = operand->mem.index != ZYDIS_REGISTER_NONE;

	return (struct operand){ is_indexed ? NO_REGISTER : operands_register(operand->mem.base),
				 operand->mem.disp.value,
				 operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN, is_indexed };
}

bool arch_assignment(const uint8_t *code, size_t size, struct assignment *out)
{
	struct with_operands decoded;
	const ZydisDecodedOperand *to = &decoded.operands[0], *from = &decoded.operands[1];

	if (!operands_decode(code, size, &decoded) || !decoded.instruction.operand_count_visible ||
	    !(to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return false;
	*out = (struct assignment){ .to = plain_operand(to), .from.reg = NO_REGISTER };
	for (const ZydisDecodedOperand *other = from;
	     other < to + decoded.instruction.operand_count; other++) {
		out->is_load |= plain_operand(other).is_memory;
		if (!(other->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		if (other->type != ZYDIS_OPERAND_TYPE_REGISTER || plain_operand(other).reg != FLAGS)
			return false;
		out->sets_flags = true;
	}
	if (to->size == 64 && (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_MOV ||
			       decoded.instruction.mnemonic == ZYDIS_MNEMONIC_LEA))
		out->from = plain_operand(from);
	return true;
}

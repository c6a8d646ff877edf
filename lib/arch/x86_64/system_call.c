// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/system_call.h"

#include "arch/x86_64/registers.h"
#include "base/unaligned.h"

const struct system_call_form arch_system_call = {
	.bytes = { 0x0f, 0x05 },
	.size = 2,
	.number_register = AX,
	.kept_by_calls = REGISTER_BIT(BX) | REGISTER_BIT(BP) | 0xf000, /* and r12 to r15 */
	.changed = REGISTER_BIT(AX) | REGISTER_BIT(CX) | REGISTER_BIT(R11),
};

static int dwarf_number(int low_bits, bool is_extended)
{
	static const int8_t numbers[] = { AX, CX, DX, BX, SP, BP, SI, DI };

	return is_extended ? R8 + (low_bits & 7) : numbers[low_bits & 7];
}

bool arch_copy_source(const uint8_t *code, size_t length, int reg, struct operand *out)
{
	uint8_t rex = (code[0] & 0xf0) == 0x40 ? code[0] : 0;
	const uint8_t *opcode = code + (rex != 0);

	if ((*opcode & 0xf8) == 0xb8) {
		*out = (struct operand){ .reg = NO_REGISTER, .offset = read_u32(opcode + 1) };
		return dwarf_number(*opcode, rex & 1) == reg;
	}
	if (code + length < opcode + 2 || opcode[1] < 0xc0)
		return false;

	int first = dwarf_number(opcode[1] >> 3, rex & 4),
	    second = dwarf_number(opcode[1], rex & 1);

	switch (*opcode) {
	case 0xc7: /* mov $constant */
		*out = (struct operand){ .reg = NO_REGISTER, .offset = read_u32(opcode + 2) };
		return !(opcode[1] & 0x38) && second == reg;
	case 0x31: /* xor */
	case 0x33:
		*out = (struct operand){ .reg = NO_REGISTER };
		return first == reg && second == reg;
	case 0x89:
		*out = (struct operand){ .reg = first };
		return second == reg;
	case 0x8b:
		*out = (struct operand){ .reg = second };
		return first == reg;
	default:
		return false;
	}
}

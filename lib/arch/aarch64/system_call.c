// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/system_call.h"

#include "arch/aarch64/encoding.h"

const struct system_call_form arch_system_call = {
	.bytes = { 0x01, 0x00, 0x00, 0xd4 }, /* svc 0 */
	.size = INSTRUCTION_SIZE,
	.number_register = X8,
	.kept_by_calls = REGISTER_BIT(LR) - REGISTER_BIT(X19),
	.changed = REGISTER_BIT(X0),
};

bool arch_copy_source(const uint8_t *code, size_t length, int reg, struct operand *out)
{
	uint32_t word = word_at(code);
	int source = (int)bits(word, 20, 16);

	(void)length;
	if ((int)bits(word, 4, 0) != reg)
		return false;
	*out = (struct operand){ .reg = NO_REGISTER };
	if (matches(word, 0x7fe00000, 0x52800000)) { /* movz */
		out->offset = bits(word, 20, 5);
		return true;
	}
	/* Go's assembler writes some constants as an orr: a run of ones, rotated. */
	if (matches(word, 0xffc003e0, 0xb24003e0) && bits(word, 15, 10) < 63) {
		uint64_t ones = ((uint64_t)2 << bits(word, 15, 10)) - 1;
		unsigned rotation = bits(word, 21, 16);

		out->offset = (uint32_t)(ones >> rotation | ones << (-rotation & 63));
		return true;
	}
	if (source != ZERO_OR_SP)
		out->reg = source;
	return matches(word, 0x7fe0ffe0, 0x2a0003e0); /* mov */
}

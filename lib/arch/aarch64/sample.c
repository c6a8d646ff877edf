// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/sample.h"
#include "arch/aarch64/encoding.h"

/* x0 to x30, sp and pc, which is DWARF's order. */
const uint64_t arch_sample_mask = REGISTER_BIT(PC + 1) - 1;

void arch_order_sample(const uint8_t *words, uint64_t registers[UNWIND_REGISTERS])
{
	memcpy(registers, words, (PC + 1) * sizeof(uint64_t));
}

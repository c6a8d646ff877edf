// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/sample.h"

/* ax bx cx dx si di bp sp ip, and after the flags and segments, r8 to r15. */
const uint64_t arch_sample_mask = 0xff01ff;

void arch_order_sample(const uint8_t *words, uint64_t registers[UNWIND_REGISTERS])
{
	static const uint8_t numbers[] = {
		0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15
	};

	for (size_t i = 0; i < sizeof(numbers); i++)
		memcpy(&registers[numbers[i]], words + i * sizeof(uint64_t), sizeof(uint64_t));
}

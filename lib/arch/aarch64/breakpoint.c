// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/breakpoint.h"

size_t arch_breakpoint_size(const uint8_t *memory, const uint8_t *original)
{
	static const uint32_t brk_5 = 0xd42000a0;

	return memcmp(memory, &brk_5, sizeof(brk_5)) == 0 &&
			       memcmp(original, &brk_5, sizeof(brk_5)) != 0
		       ? sizeof(brk_5)
		       : 0;
}

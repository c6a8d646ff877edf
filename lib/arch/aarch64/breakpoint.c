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

const struct probe_trial arch_probe_trial = {
	.code = {
		0xe0, 0x03, 0x00, 0xaa, /* mov x0, x0 */
		0xc0, 0x03, 0x5f, 0xd6, /* ret */
	},
	.emulated_at = 4,
	.stepped_at = 0,
};

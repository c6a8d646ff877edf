// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/breakpoint.h"

enum {
	INT3 = 0xcc,
	CALL = 0xe8
};

size_t arch_breakpoint_size(const uint8_t *memory, const uint8_t *original)
{
	static const uint8_t long_nop[] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };

	if (memory[0] == INT3 && original[0] != INT3)
		return 1;
	/* From Linux 6.18 a probe on this nop becomes a call. */
	return memory[0] == CALL && memcmp(original, long_nop, sizeof(long_nop)) == 0
		       ? sizeof(long_nop)
		       : 0;
}

const struct probe_trial arch_probe_trial = {
	.code = {
		0xf3, 0x0f, 0x1e, 0xfa, /* endbr64 */
		0x55, /* push %rbp */
		0x5d, /* pop %rbp */
		0xc3, /* ret */
	},
	.emulated_at = 4,
	.stepped_at = 6,
};

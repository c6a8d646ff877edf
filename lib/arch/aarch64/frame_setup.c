// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/frame_setup.h"
#include "arch/aarch64/encoding.h"

size_t arch_frame_setup_end(const uint8_t *code, size_t size)
{
	const uint32_t add = 0x910003fd, immediate = 0x003ffc00; /* add x29, sp, #N */

	for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE) {
		if ((word_at(code + at) & ~immediate) == add)
			return at + INSTRUCTION_SIZE;
	}
	return 0;
}

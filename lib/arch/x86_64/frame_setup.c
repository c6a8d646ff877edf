// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/frame_setup.h"

size_t arch_frame_setup_end(const uint8_t *code, size_t size)
{
	/* mov %rsp, %rbp has two encodings. */
	static const uint8_t store[] = { 0x48, 0x89, 0xe5 }, load[] = { 0x48, 0x8b, 0xec };

	for (size_t at = 0; at + sizeof(store) <= size; at++) {
		if (!memcmp(code + at, store, sizeof(store)) ||
		    !memcmp(code + at, load, sizeof(load)))
			return at + sizeof(store);
	}
	return 0;
}

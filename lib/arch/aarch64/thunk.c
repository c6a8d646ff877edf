// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/thunk.h"

/* Compilers guard a branch here with a barrier after it, and leave it a branch. */
bool arch_read_thunk(const uint8_t *code, size_t size, struct thunk *out)
{
	(void)code;
	(void)size;
	(void)out;
	return false;
}

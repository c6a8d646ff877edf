// SPDX-License-Identifier: GPL-2.0-or-later
/* Recognises retpolines and return thunks, the mitigations of Spectre v2. */
#pragma once

#include "arch/arch.h"

enum {
	MAX_THUNK_SIZE = 32
};

struct thunk {
	size_t size;
	int target_register; /* it jumps there; NO_REGISTER if it returns */
};

/* Whether the `size` bytes of `code` begin with one. */
bool arch_read_thunk(const uint8_t *code, size_t size, struct thunk *out);

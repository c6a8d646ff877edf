// SPDX-License-Identifier: GPL-2.0-or-later
/* A return instruction that looks its address up in a table first. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct return_diversion {
	uint64_t from;
	uint64_t to;
};

/* 0 where windows are single instructions, so that no return needs diverting. */
extern const size_t arch_diverted_return_size;

/*
 * The `count` diversions are to follow it at once, in order of `from`. It keeps every register and
 * the flags, and uses 40 bytes below the stack pointer.
 */
void arch_add_diverted_return(uint32_t count, struct buffer *out);

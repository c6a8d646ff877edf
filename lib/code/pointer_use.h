// SPDX-License-Identifier: GPL-2.0-or-later
/* What a function does with the memory that one of its arguments points to. */
#pragma once

#include "code/cfg.h"

/*
 * Whether it is seen only to write those `size` bytes, or on every way to a return to write some
 * that it has not read. LLVM infers the same (`writeonly`, `initializes`), and then removes the
 * stores by which a caller filled them in. `pointer` is a register or a slot of the stack, as at
 * the entry.
 */
bool pointer_use_overwrites(const struct cfg *function, struct operand pointer, uint64_t size);

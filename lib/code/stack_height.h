// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compiled code leaves with the stack as it came, so that a ret is a return and a jump is a tail
 * call. Hand-written and hardened code need not: it jumps with words pushed, jumps by push and ret,
 * and returns by pop and jmp.
 */
#pragma once

#include "code/cfg.h"

/* Sets the height of each exit where the code shows it, and the kind that follows from that. */
void stack_height_correct_exits(struct cfg *cfg);

/*
 * In a function that builds a frame: the stack pointer before the instruction that has this byte,
 * less that at the entry. False unless it is the same on every path.
 */
bool stack_height_at(const struct cfg *cfg, uint64_t vaddr, int64_t *out);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The rule for the canonical frame address (CFA) at each instruction, for this folder only. */
#pragma once

#include "arch/arch.h"
#include "binary/binary.h"

/*
 * The stack pointer before the call, as a register and an offset, and the address at which the rule
 * ends. False if there is no rule, or a more involved one.
 */
bool frame_rule_at(struct binary *binary, uint64_t vaddr, struct operand *out, uint64_t *end_vaddr);

/*
 * Whether an instruction of the function at `vaddr` is seen to name one of `size` bytes that are
 * `offset` above the stack pointer at its entry.
 */
bool frame_rule_is_named(struct binary *binary, uint64_t vaddr, int64_t offset, uint64_t size);

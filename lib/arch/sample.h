// SPDX-License-Identifier: GPL-2.0-or-later
/* The processor's registers as perf samples them. */
#pragma once

#include "arch/stack.h"

/* For sample_regs_user. A sample has one word for each bit. */
extern const uint64_t arch_sample_mask;

/* Puts a sample's words in DWARF's order, the program counter last. */
void arch_order_sample(const uint8_t *words, uint64_t registers[UNWIND_REGISTERS]);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for branches in words that are not known to be instructions. */
#include "arch/aarch64/encoding.h"

void arch_scan(struct scan *scan, const uint8_t *code, size_t size, uint64_t vaddr)
{
	for (size_t at = -vaddr % INSTRUCTION_SIZE; at < size; at += INSTRUCTION_SIZE) {
		uint32_t word = word_at(code + at);
		uint64_t from = vaddr + at;
		struct instruction step;

		if (matches(word, 0x9f000000, 0x90000000)) { /* adrp */
			scan->pages[bits(word, 4, 0)] = operation_of(word, from).offset;
		} else if (matches(word, 0xffc00000, 0xf9400000) && scan->pages[bits(word, 9, 5)]) {
			scan->found(scan->context, from,
				    scan->pages[bits(word, 9, 5)] + operation_of(word, 0).offset,
				    false);
		} else if (matches(word, 0x1c000000, 0x14000000) &&
			   arch_decode(code + at, INSTRUCTION_SIZE, from, &step) && step.target) {
			scan->found(scan->context, from, step.target, step.flow != FLOW_CALL);
		}
	}
}

/* The scan finds every jump. */
uint64_t arch_short_jump_target(const uint8_t code[2], uint64_t vaddr)
{
	(void)code;
	(void)vaddr;
	return 0;
}

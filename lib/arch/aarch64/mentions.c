// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for addresses in words that are not known to be instructions. */
#include "arch/aarch64/encoding.h"
#include "arch/skim.h"

bool arch_may_have_call(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + INSTRUCTION_SIZE <= size; at += INSTRUCTION_SIZE) {
		uint32_t word = word_at(code + at);

		if (matches(word, 0xfc000000, 0x94000000) || matches(word, 0xfee00000, 0xd6200000))
			return true;
	}
	return false;
}

void arch_scan_mentions(const struct mention_scan *scan, const uint8_t *code, size_t size,
			uint64_t vaddr)
{
	uint64_t pages[32] = { 0 }; /* what each register was last given by adrp */
	struct instruction step;

	for (size_t at = -vaddr % INSTRUCTION_SIZE; at < size; at += INSTRUCTION_SIZE) {
		uint32_t word = word_at(code + at);
		uint64_t from = vaddr + at;

		if (matches(word, 0x9f000000, 0x90000000)) /* adrp */
			pages[bits(word, 4, 0)] = operation_of(word, from).offset;
		else if (matches(word, 0x9f000000, 0x10000000)) /* adr */
			scan->found(scan->context, from, operation_of(word, from).offset,
				    MENTION_ADDRESS);
		else if (matches(word, 0xffc00000, 0x91000000) && pages[bits(word, 9, 5)]) /* add */
			scan->found(scan->context, from,
				    pages[bits(word, 9, 5)] + bits(word, 21, 10), MENTION_ADDRESS);
		else if (matches(word, 0x1c000000, 0x14000000) &&
			 arch_decode(code + at, INSTRUCTION_SIZE, from, &step) && step.target)
			scan->found(scan->context, from, step.target, MENTION_BRANCH);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for branches in bytes that have not been split into instructions. */
#include <string.h>

#include "arch/arch.h"
#include "arch/x86_64/byte_match.h"

static uint64_t relative_to(const uint8_t *code, size_t at, uint64_t vaddr)
{
	int32_t distance;

	memcpy(&distance, code + at, sizeof(distance));
	return vaddr + at + sizeof(distance) + distance;
}

static inline unsigned candidates_at(const uint8_t *code)
{
	unsigned direct = bytes_matching(code, 0xfe, 0xe8); /* call or jmp */
	unsigned conditional =
		bytes_matching(code, 0xff, 0x0f) & bytes_matching(code + 1, 0xf0, 0x80);
	unsigned through_slot =
		bytes_matching(code, 0xff, 0xff) & bytes_matching(code + 1, 0xcf, 0x05);
	unsigned loads_slot =
		bytes_matching(code, 0xff, 0x8b) & bytes_matching(code + 1, 0xc7, 0x05);

	return direct | conditional | through_slot | loads_slot;
}

void arch_scan(struct scan *scan, const uint8_t *code, size_t size, uint64_t vaddr)
{
	for (size_t block = 0; block < size; block += sizeof(__m128i)) {
		for (unsigned left = candidates_at(code + block); left; left &= left - 1) {
			size_t at = block + __builtin_ctz(left);
			size_t opcode_size = (code[at] & 0xfe) == 0xe8 ? 1 : 2;

			if (at < size)
				scan->found(scan->context, vaddr + at,
					    relative_to(code, at + opcode_size, vaddr),
					    code[at] == 0xe9 || code[at] == 0x0f);
		}
	}
}

uint64_t arch_short_jump_target(const uint8_t code[2], uint64_t vaddr)
{
	bool is_jump = code[0] == 0xeb || (code[0] & 0xf0) == 0x70 || (code[0] & 0xfc) == 0xe0;

	return is_jump ? vaddr + 2 + (int8_t)code[1] : 0;
}

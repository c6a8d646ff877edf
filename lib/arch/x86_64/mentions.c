// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for addresses in bytes that have not been split into instructions, sixteen at a time. */
#include "arch/skim.h"
#include "arch/x86_64/byte_match.h"
#include "base/unaligned.h"

bool arch_may_have_call(const uint8_t *code, size_t size)
{
	for (size_t at = 0; at + 1 < size; at++) {
		if (code[at] == 0xe8 || (code[at] == 0xff && (code[at + 1] & 0x38) == 0x10))
			return true;
	}
	return false;
}

static void report_relative(const struct mention_scan *scan, const uint8_t *code, uint64_t vaddr,
			    size_t field, enum mention_kind kind)
{
	scan->found(scan->context, vaddr, vaddr + field + 4 + (int32_t)read_u32(code + field),
		    kind);
}

static void report(const struct mention_scan *scan, const uint8_t *code, uint64_t vaddr)
{
	struct skimmed move;

	if ((code[0] & 0xfe) == 0xe8)
		report_relative(scan, code, vaddr, 1, MENTION_BRANCH);
	else if (code[0] == 0x0f || (code[0] == 0xc7 && code[1] == 0xf8))
		report_relative(scan, code, vaddr, 2, MENTION_BRANCH);
	else if ((code[0] & 0xfb) == 0x48)
		report_relative(scan, code, vaddr, 3, MENTION_ADDRESS);
	else if (code[0] != 0xc7)
		scan->found(scan->context, vaddr, read_u32(code + 1), MENTION_NUMBER);
	else if (arch_skim(code, MAX_INSTRUCTION_SIZE, vaddr, &move))
		scan->found(scan->context, vaddr, move.number, MENTION_NUMBER);
}

void arch_scan_mentions(const struct mention_scan *scan, const uint8_t *code, size_t size,
			uint64_t vaddr)
{
	for (size_t at = 0; at < size; at += 16) {
		const uint8_t *first = code + at, *second = first + 1;
		unsigned found = bytes_matching(first, 0xfe, 0xe8); /* call, jmp */

		found |= bytes_matching(first, 0xff, 0x0f) &
			 bytes_matching(second, 0xf0, 0x80); /* jcc */
		found |= bytes_matching(first, 0xff, 0xc7) &
			 bytes_matching(second, 0xff, 0xf8); /* xbegin */
		found |= bytes_matching(first, 0xfb, 0x48) & bytes_matching(second, 0xff, 0x8d) &
			 bytes_matching(first + 2, 0xc7, 0x05); /* lea from rip */
		if (scan->wants_numbers)			/* mov and push */
			found |= bytes_matching(first, 0xf8, 0xb8) |
				 bytes_matching(first, 0xff, 0x68) |
				 (bytes_matching(first, 0xff, 0xc7) &
				  bytes_matching(second, 0x38, 0));
		for (; found && at + __builtin_ctz(found) < size; found &= found - 1)
			report(scan, first + __builtin_ctz(found),
			       vaddr + at + __builtin_ctz(found));
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks for branches in bytes that have not been split into instructions. */
#include <string.h>

#include "arch/arch.h"

static uint64_t relative_to(const uint8_t *code, size_t at, uint64_t vaddr)
{
	int32_t distance;

	memcpy(&distance, code + at, sizeof(distance));
	return vaddr + at + sizeof(distance) + distance;
}

void arch_scan(struct scan *scan, const uint8_t *code, size_t size, uint64_t vaddr)
{
	/* What the second byte must be, under a mask, after each first byte of interest. */
	static const struct form {
		uint8_t length, mask, second;
		bool is_jump;
	} forms[256] = {
		[0xe8] = { 1, 0, 0, false },	   /* call */
		[0xe9] = { 1, 0, 0, true },	   /* jmp */
		[0x0f] = { 2, 0xf0, 0x80, true },  /* jcc */
		[0xff] = { 2, 0xcf, 0x05, false }, /* call or jmp *slot(%rip) */
		[0x8b] = { 2, 0xc7, 0x05, false }, /* mov slot(%rip), reg */
	};

	for (size_t at = 0; at < size; at++) {
		const struct form *form = &forms[code[at]];

		if (form->length && (code[at + 1] & form->mask) == form->second)
			scan->found(scan->context, vaddr + at,
				    relative_to(code, at + form->length, vaddr), form->is_jump);
	}
}

uint64_t arch_short_jump_target(const uint8_t code[2], uint64_t vaddr)
{
	bool is_jump = code[0] == 0xeb || (code[0] & 0xf0) == 0x70 || (code[0] & 0xfc) == 0xe0;

	return is_jump ? vaddr + 2 + (int8_t)code[1] : 0;
}

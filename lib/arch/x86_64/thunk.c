// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/thunk.h"
#include "arch/x86_64/registers.h"

static bool begins_with(const uint8_t *code, size_t size, const char *bytes)
{
	return size >= strlen(bytes) && memcmp(code, bytes, strlen(bytes)) == 0;
}

/*
 * A call over a loop that captures speculation. The address that it pushed is then dropped, or
 * overwritten with the target, and a ret follows.
 */
bool arch_read_thunk(const uint8_t *code, size_t size, struct thunk *out)
{
	static const char pause[] = "\xf3\x90", drop_word[] = "\x48\x8d\x64\x24\x08\xc3";
	static const int8_t numbers[] = { AX, CX, DX, BX, SP, BP, SI, DI };
	struct instruction call;

	if (!begins_with(code, size, "\xe8") || !arch_decode(code, size, 0, &call) ||
	    call.target >= size || !begins_with(code + call.length, size - call.length, pause))
		return false;

	const uint8_t *rest = code + call.target;
	size_t left = size - call.target;

	*out = (struct thunk){ call.target + strlen(drop_word), NO_REGISTER };
	if (begins_with(rest, left, drop_word))
		return true;
	/* mov %reg, (%rsp); ret */
	if (left < 5 || (rest[0] & 0xfb) != 0x48 || rest[1] != 0x89 || (rest[2] & 0xc7) != 0x04 ||
	    rest[3] != 0x24 || rest[4] != 0xc3)
		return false;

	int low_bits = rest[2] >> 3 & 7;

	*out = (struct thunk){ call.target + 5, rest[0] & 4 ? R8 + low_bits : numbers[low_bits] };
	return true;
}

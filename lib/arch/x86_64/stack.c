// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "arch/stack.h"

enum {
	BX = 3,
	BP = 6,
	SP = 7,
	R12 = 12,
	R13,
	R14,
	R15,
	IP
};

const struct stack_facts stack_facts = {
	.register_count = IP + 1,
	.preserved = REGISTER_BIT(BX) | REGISTER_BIT(BP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) |
		     REGISTER_BIT(R14) | REGISTER_BIT(R15),
};

struct frame_shape arch_shape_at_entry(void)
{
	return (struct frame_shape){ .cfa_register = SP, .cfa_offset = 8, .return_offset = -8 };
}

struct frame_shape arch_shape_with_frame_pointer(void)
{
	return (struct frame_shape){
		.cfa_register = BP,
		.cfa_offset = 16,
		.return_offset = -8,
		.frame_pointer_offset = -16,
	};
}

struct frame_shape arch_shape_in_go(int64_t size)
{
	struct frame_shape shape = arch_shape_at_entry();

	shape.cfa_offset += size;
	return shape;
}

size_t arch_prologue_length(const uint8_t *code, size_t size, struct frame_shape *shape)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	static const uint8_t push_and_move[] = { 0x55, 0x48, 0x89, 0xe5 };
	size_t at = 0;

	if (size >= sizeof(endbr64) && memcmp(code, endbr64, sizeof(endbr64)) == 0)
		at = sizeof(endbr64);
	if (size - at < sizeof(push_and_move) ||
	    memcmp(code + at, push_and_move, sizeof(push_and_move)) != 0)
		return 0;
	*shape = arch_shape_with_frame_pointer();
	return at + sizeof(push_and_move);
}

/* The C library's own table describes it. */
int arch_signal_registers(const uint8_t *code, size_t size)
{
	(void)code;
	(void)size;
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A large program has millions of instructions, nearly all of a few plain forms. A table gives the
 * layout of those, several times faster than Zydis, which does the rest. For this folder only.
 */
#pragma once

#include "arch/arch.h"

enum {
	ESCAPED = 0x100, /* added to an opcode that follows 0f */
	EXOTIC = 0x200,	 /* stands for any opcode of another map or encoding */
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
};

struct encoding_layout {
	unsigned opcode;
	uint8_t length;
	uint8_t rex;
	uint8_t modrm_offset; /* 0 if there is none */
	uint8_t immediate_size;
	bool has_segment; /* fs or gs */
};

static inline bool is_relative(unsigned opcode)
{
	return (opcode & ~15u) == 0x70 || (opcode & ~15u) == ESCAPED + 0x80 ||
	       (opcode & ~3u) == 0xe0 || opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb;
}

/*
 * False if it is none of those forms, which have no prefix but one for the operand size and REX.
 * MAX_INSTRUCTION_SIZE bytes must be readable.
 */
bool lay_out_by_table(const uint8_t *code, struct encoding_layout *out);

/* 0xc0, which names no memory, if it has none. */
static inline uint8_t layout_modrm(const uint8_t *code, const struct encoding_layout *layout)
{
	return layout->modrm_offset ? code[layout->modrm_offset] : 0xc0;
}

/* As far as the opcode says, and that is all for the table's forms. */
enum flow layout_flow(const uint8_t *code, const struct encoding_layout *layout);

/* Of a relative branch that ends at `next`. */
uint64_t layout_target(const uint8_t *code, const struct encoding_layout *layout, uint64_t next);

// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86_64/forms.h"

#include "base/unaligned.h"

/*
 * After the opcode comes: . nothing, 1 a byte, 4 a word of the operand size, m ModRM, b ModRM and a
 * byte, z ModRM and a word. g depends on ModRM, and Zydis is asked about a blank.
 */
static const char forms[] = "mmmm14  mmmm14  mmmm14  mmmm14  " /* 00 */
			    "mmmm14  mmmm14  mmmm14  mmmm14  " /* 20 */
			    "                ................" /* 40 */
			    "   m    4z1b    1111111111111111" /* 60 */
			    "bz bmmmmmmmm g  ..........      " /* 80 */
			    "        14      1111111144444444" /* a0 */
			    "bb .  gg . ..   mmmm            " /* c0 */
			    "        44 1          gg       g" /* e0 */
			    "                mm             m" /* 0f 00 */
			    "        mm                      " /* 0f 20 */
			    "mmmmmmmmmmmmmmmm       m        " /* 0f 40 */
			    "              mm               m" /* 0f 60 */
			    "4444444444444444mmmmmmmmmmmmmmmm" /* 0f 80 */
			    "   m           m      mm      mm" /* 0f a0 */
			    "                                " /* 0f c0 */
			    "               m                ";

static char group_form(unsigned opcode, uint8_t modrm)
{
	unsigned operation = modrm >> 3 & 7;

	switch (opcode) {
	case 0x8d:
		return modrm < 0xc0 ? 'm' : ' ';
	case 0xc6:
		return operation ? ' ' : 'b';
	case 0xc7:
		return operation ? ' ' : 'z';
	case 0xf6:
		return operation < 2 ? 'b' : 'm';
	case 0xf7:
		return operation < 2 ? 'z' : 'm';
	default:
		return operation < 2 || (operation & 1) == 0 ? 'm' : ' ';
	}
}

/* Of ModRM, SIB and the displacement. */
static unsigned operand_size(const uint8_t *modrm)
{
	unsigned mode = *modrm >> 6;
	bool has_sib = (*modrm & 7) == 4;

	if (mode == 3)
		return 1;
	if (mode == 0)
		return 1 + has_sib + ((modrm[has_sib] & 7) == 5 ? 4 : 0);
	return 1 + has_sib + (mode == 1 ? 1 : 4);
}

bool lay_out_by_table(const uint8_t *code, struct encoding_layout *out)
{
	bool is_narrow = code[0] == 0x66;
	unsigned at = is_narrow;
	uint8_t rex = (code[at] & 0xf0) == 0x40 ? code[at++] : 0;
	unsigned opcode = code[at++];

	if (opcode == 0x0f)
		opcode = ESCAPED + code[at++];

	int form = forms[opcode] == 'g' ? group_form(opcode, code[at]) : forms[opcode];

	if (form == ' ' || (is_narrow && is_relative(opcode)))
		return false;
	*out = (struct encoding_layout){ .opcode = opcode, .rex = rex };
	if (form >= 'a') {
		out->modrm_offset = at;
		at += operand_size(code + at);
	}
	if (form == '1' || form == 'b')
		out->immediate_size = 1;
	else if ((form == '4' || form == 'z') && (rex & REX_W))
		out->immediate_size = (opcode & ~7u) == 0xb8 ? 8 : 4;
	else if (form == '4' || form == 'z')
		out->immediate_size = is_narrow ? 2 : 4;
	out->length = at + out->immediate_size;
	return true;
}

enum flow layout_flow(const uint8_t *code, const struct encoding_layout *layout)
{
	unsigned opcode = layout->opcode, operation = layout_modrm(code, layout) >> 3 & 7;

	if (opcode == 0xe8 || (opcode == 0xff && operation / 2 == 1))
		return FLOW_CALL;
	if (opcode == 0xe9 || opcode == 0xeb || (opcode == 0xff && operation / 2 == 2))
		return FLOW_JUMP;
	if (is_relative(opcode))
		return FLOW_BRANCH;
	if ((opcode & ~9u) == 0xc2)
		return FLOW_RETURN;
	return opcode == 0xcc ? FLOW_SYSTEM : FLOW_NEXT;
}

uint64_t layout_target(const uint8_t *code, const struct encoding_layout *layout, uint64_t next)
{
	const uint8_t *bytes = code + layout->length - layout->immediate_size;

	if (layout->immediate_size == sizeof(int32_t))
		return next + (int32_t)read_u32(bytes);
	return next + (layout->immediate_size == 1 ? (int8_t)bytes[0]
						   : (int16_t)(bytes[0] | bytes[1] << 8));
}

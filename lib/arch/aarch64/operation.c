// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the top-level groups of the A64 encoding. What is rare is left unknown. */
#include "arch/aarch64/encoding.h"

enum {
	RD = 0, /* where the register fields begin */
	RN = 5,
	RA = 10,
	RM = 16,
};

static int with_sp(uint32_t word, int field)
{
	return (int)bits(word, field + 4, field);
}

static int with_zero(uint32_t word, int field)
{
	return with_sp(word, field) == ZERO_OR_SP ? NO_REGISTER : with_sp(word, field);
}

static uint64_t set_of(int reg)
{
	return reg == NO_REGISTER || register_is_float(reg) ? 0 : REGISTER_BIT(reg);
}

static int with_float(uint32_t word, int field)
{
	return FLOAT_LOW + with_sp(word, field);
}

static uint32_t float_set_of(int reg)
{
	return reg >= FLOAT_LOW && reg < FLOAT_HIGH ? 1u << (reg - FLOAT_LOW) : 0;
}

static struct operation unknown(void)
{
	return (struct operation){ OPERATION_UNKNOWN, .read = UINT64_MAX, .written = UINT64_MAX,
				   .floats_written = UINT32_MAX };
}

static struct operation compute(int to, uint64_t read)
{
	return (struct operation){ OPERATION_OTHER, read, set_of(to),
				   .floats_written = float_set_of(to), .data = { to } };
}

static struct operation move(int to, int from, int64_t offset, unsigned size)
{
	return (struct operation){
		.kind = to == NO_REGISTER ? OPERATION_OTHER : OPERATION_MOVE,
		.read = set_of(from),
		.written = set_of(to),
		.floats_read = float_set_of(from),
		.floats_written = float_set_of(to),
		.data = { to },
		.size = size,
		.base = from,
		.offset = offset,
	};
}

static unsigned width_of(uint32_t word)
{
	return bit(word, 31) ? 8 : 4;
}

static struct operation address_in_code(uint32_t word, uint64_t vaddr)
{
	int64_t distance = signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);
	uint64_t address = bit(word, 31) ? (vaddr & ~0xfffull) + distance * 4096 : vaddr + distance;
	struct operation out = move(with_zero(word, RD), NO_REGISTER, (int64_t)address, 8);

	if (bit(word, 31) && out.written)
		out.kind = OPERATION_PAGE;
	return out;
}

/* An extension, or a mask, that keeps the low `count` bits is a move of a narrow value. */
static struct operation keep_low_bits(uint32_t word, int to, unsigned count)
{
	int from = with_zero(word, RN);

	if (from == NO_REGISTER || (count != 1 && count != 8 && count != 16 && count != 32))
		return compute(to, set_of(from));
	return move(to, from, 0, (count + 7) / 8);
}

static struct operation with_immediate(uint32_t word, uint64_t vaddr)
{
	int to = with_zero(word, RD);
	unsigned variant = bits(word, 30, 29);
	unsigned low_bits = bits(word, 21, 16) ? 0 : bits(word, 15, 10) + 1;
	int64_t amount = (int64_t)bits(word, 21, 10) << 12 * bit(word, 22);

	switch (bits(word, 25, 23)) {
	case 0:
	case 1:
		return address_in_code(word, vaddr);
	case 2: /* add, sub */
		return move(bit(word, 29) ? to : with_sp(word, RD), with_sp(word, RN),
			    bit(word, 30) ? -amount : amount, width_of(word));
	case 4: /* and, orr, eor, ands */
		return keep_low_bits(word, variant == 3 ? to : with_sp(word, RD),
				     variant == 0 && bit(word, 22) == bit(word, 31) ? low_bits : 0);
	case 5: /* movn, movz, movk */
		if (variant == 2 && !bits(word, 22, 21))
			return move(to, NO_REGISTER, bits(word, 20, 5), width_of(word));
		return compute(to, variant == 3 ? set_of(to) : 0);
	case 6: /* sbfm, bfm, ubfm */
		if (variant == 1)
			return compute(to, set_of(to) | set_of(with_zero(word, RN)));
		return keep_low_bits(word, to, low_bits == 1 ? 0 : low_bits);
	case 7: /* extr */
		return compute(to, set_of(with_zero(word, RN)) | set_of(with_zero(word, RM)));
	default:
		return unknown();
	}
}

static struct operation with_registers(uint32_t word)
{
	int to = with_zero(word, RD), first = with_zero(word, RN), second = with_zero(word, RM);

	if (matches(word, 0x7fe0ffe0, 0x2a0003e0))
		return move(to, second, 0, width_of(word));
	if (matches(word, 0x1f200000, 0x0b200000)) { /* add or sub, extended */
		to = bit(word, 29) ? to : with_sp(word, RD);
		first = with_sp(word, RN);
	} else if (matches(word, 0x1fe00000, 0x1a400000)) { /* ccmp, ccmn */
		to = NO_REGISTER;
		second = bit(word, 11) ? NO_REGISTER : second;
	} else if (matches(word, 0x5fff0000, 0x5ac00000)) { /* rev, clz */
		second = NO_REGISTER;
	} else if (matches(word, 0x5fe00000, 0x5ac00000) || matches(word, 0x7fe0fc00, 0x1ac01000) ||
		   (matches(word, 0x1fe00000, 0x1a000000) && bits(word, 15, 10))) {
		return unknown(); /* of signatures, tags and single flags */
	}

	struct operation out = compute(to, set_of(first) | set_of(second));

	if (matches(word, 0x1f000000, 0x1b000000)) /* madd */
		out.read |= set_of(with_zero(word, RA));
	if (matches(word, 0xbf000000, 0x8b000000))
		out.kind = OPERATION_SUM;
	if (matches(word, 0x7fe0fc00, 0x0a000000) && out.written && first != NO_REGISTER) {
		out.kind = OPERATION_MASK;
		out.base = first;
		out.data[1] = second;
	}
	return out;
}

/* fmov between any two registers, and mov of a vector. Otherwise the kind is OPERATION_OTHER. */
static struct operation float_move(uint32_t word)
{
	unsigned size = bit(word, 22) ? 8 : 4;

	if (matches(word, 0xffbffc00, 0x1e204000))
		return move(with_float(word, RD), with_float(word, RN), 0, size);
	if (matches(word, 0xbfe0fc00, 0x0ea01c00) && with_sp(word, RN) == with_sp(word, RM))
		return move(with_float(word, RD), with_float(word, RN), 0, 8);
	if (matches(word, 0x7fbffc00, 0x1e260000))
		return move(with_zero(word, RD), with_float(word, RN), 0, size);
	if (matches(word, 0x7fbffc00, 0x1e270000) && with_zero(word, RN) != NO_REGISTER)
		return move(with_float(word, RD), with_zero(word, RN), 0, size);
	return compute(NO_REGISTER, 0);
}

/* The inputs of the arithmetic on single floats. Those of vectors are not worked out. */
static uint32_t float_inputs(uint32_t word)
{
	uint32_t first = float_set_of(with_float(word, RN));
	uint32_t second = float_set_of(with_float(word, RM));

	if (matches(word, 0xff000000, 0x1f000000)) /* fmadd */
		return first | second | float_set_of(with_float(word, RA));
	if (!matches(word, 0xff200000, 0x1e200000))
		return matches(word, 0xdf3ffc00, 0x5e21b800) ? first : 0; /* fcvtzs */
	if (bits(word, 11, 10))						  /* fccmp, fadd, fcsel */
		return first | second;
	if (bit(word, 12)) /* fmov of a constant */
		return 0;
	return bit(word, 13) && !bit(word, 3) ? first | second : first; /* fcmp; fneg */
}

/* Only conversions and copies reach the integer registers. */
static struct operation with_floats(uint32_t word)
{
	struct operation out = float_move(word);
	bool is_test =
		matches(word, 0xff203c00, 0x1e202000) || matches(word, 0xff200c00, 0x1e200400);
	bool is_conversion =
		matches(word, 0x5f20fc00, 0x1e200000) || matches(word, 0x5f200000, 0x1e000000);
	bool is_copy = matches(word, 0xbfe08400, 0x0e000400) && bit(word, 11);
	unsigned conversion = bits(word, 18, 16);

	if (out.kind == OPERATION_MOVE)
		return out;
	if (!is_conversion && !is_copy) {
		out = compute(is_test ? NO_REGISTER : with_float(word, RD), 0);
		out.floats_read = float_inputs(word);
		return out;
	}
	if (is_copy ? !bit(word, 13) : conversion == 2 || conversion == 3 || conversion == 7)
		return compute(with_float(word, RD), set_of(with_zero(word, RN)));
	out = compute(with_zero(word, RD), 0);
	out.floats_read = float_set_of(with_float(word, RN));
	return out;
}

static struct operation transfer(uint32_t word, bool is_load, unsigned count, unsigned size)
{
	struct operation out = {
		.kind = is_load ? OPERATION_LOAD : OPERATION_STORE,
		.read = set_of(with_sp(word, RN)),
		.data = { NO_REGISTER, NO_REGISTER },
		.count = count,
		.size = size,
		.base = with_sp(word, RN),
	};

	for (unsigned i = 0; i < count; i++) {
		out.data[i] = (bit(word, 26) ? with_float : with_zero)(word, i ? RA : RD);
		*(is_load ? &out.floats_written : &out.floats_read) |= float_set_of(out.data[i]);
		*(is_load ? &out.written : &out.read) |= set_of(out.data[i]);
	}
	return out;
}

/* Single and pair transfers share their modes: 1 is post-indexed and 3 pre-indexed. */
static struct operation displaced(struct operation out, unsigned mode, int64_t offset)
{
	out.offset = mode == 1 ? 0 : offset;
	if (mode & 1) {
		out.base_change = offset;
		out.written |= set_of(out.base);
	}
	return out;
}

static struct operation literal(uint32_t word, uint64_t vaddr)
{
	unsigned variant = bits(word, 31, 30);
	struct operation out =
		transfer(word, true, variant != 3, 4 << (bit(word, 26) ? variant : variant == 1));

	out.read = 0;
	out.base = NO_REGISTER;
	out.offset = (int64_t)(vaddr + signed_bits(word, 23, 5) * 4);
	return out;
}

static struct operation pair(uint32_t word)
{
	unsigned variant = bits(word, 31, 30), size = 4 << (bit(word, 26) ? variant : variant / 2);

	if (variant == 3 || (variant == 1 && !bit(word, 26) && !bit(word, 22)))
		return unknown();
	return displaced(transfer(word, bit(word, 22), 2, size), bits(word, 24, 23),
			 signed_bits(word, 21, 15) * size);
}

/* It changes memory, to nothing that is followed here. */
static struct operation update(uint32_t word, uint64_t read, uint64_t written)
{
	struct operation out = transfer(word, false, 0, 0);

	out.read |= read;
	out.written = written;
	return out;
}

static struct operation single(uint32_t word)
{
	unsigned scale = bits(word, 31, 30) + 4 * (bit(word, 26) && bit(word, 23));
	bool is_load = bit(word, 22) || (bit(word, 23) && !bit(word, 26));
	bool is_prefetch = matches(word, 0xc4c00000, 0xc0800000);
	struct operation out = transfer(word, is_load, !is_prefetch, 1 << scale);

	if (bit(word, 24))
		return displaced(out, 0, (int64_t)bits(word, 21, 10) << scale);
	if (!bit(word, 21))
		return displaced(out, bits(word, 11, 10), signed_bits(word, 20, 12));
	if (bits(word, 11, 10) == 0 && (!bit(word, 15) || !bits(word, 13, 12))) /* ldadd, swp */
		return update(word, set_of(with_zero(word, RM)), set_of(with_zero(word, RD)));
	if (bits(word, 11, 10) != 2)
		return unknown();
	out.read |= set_of(with_zero(word, RM));
	out.is_indexed = true;
	return out;
}

static struct operation ordered(uint32_t word)
{
	uint64_t status = set_of(with_zero(word, RM));

	if (bit(word, 21) && bit(word, 23)) /* cas */
		return update(word, status | set_of(with_zero(word, RD)), status);
	if (bit(word, 21) && !bit(word, 31)) /* casp */
		return unknown();

	struct operation out =
		transfer(word, bit(word, 22), 1 + bit(word, 21), 1 << bits(word, 31, 30));

	if (!bit(word, 22) && !bit(word, 23))
		out.written = status;
	return out;
}

/* ld1, st4 and their like. */
static struct operation lanes(uint32_t word)
{
	struct operation out = transfer(word, bit(word, 22), 0, 0);

	out.floats_written = bit(word, 22) ? UINT32_MAX : 0;
	if (bit(word, 23)) {
		out.read |= set_of(with_zero(word, RM));
		out.written = set_of(out.base);
	}
	return out;
}

static struct operation with_memory(uint32_t word, uint64_t vaddr)
{
	if (matches(word, 0x3a000000, 0x38000000))
		return single(word);
	if (matches(word, 0x3a000000, 0x28000000))
		return pair(word);
	if (matches(word, 0x3b000000, 0x18000000))
		return literal(word, vaddr);
	if (matches(word, 0x3f000000, 0x08000000))
		return ordered(word);
	return matches(word, 0xbe000000, 0x0c000000) ? lanes(word) : unknown();
}

static struct operation with_control(uint32_t word)
{
	if (matches(word, 0x7c000000, 0x14000000)) /* b, bl */
		return compute(bit(word, 31) ? LR : NO_REGISTER, 0);
	if (matches(word, 0x7c000000, 0x34000000)) /* cbz, tbz */
		return compute(NO_REGISTER, set_of(with_zero(word, RD)));
	if (matches(word, 0xfe000000, 0xd6000000)) /* br, blr, ret */
		return compute(bit(word, 21) ? LR : NO_REGISTER, set_of(with_zero(word, RN)));
	if (matches(word, 0xfff00000, 0xd5300000)) /* mrs */
		return compute(with_zero(word, RD), 0);
	if (is_signing(word) || is_authenticating(word) || word == 0xd50320ff) /* xpaclri */
		return compute(LR, REGISTER_BIT(LR));
	if (matches(word, 0xff000000, 0x54000000) || matches(word, 0xfffff01f, 0xd503301f) ||
	    matches(word, 0xffffff1f, 0xd503201f) || is_bti(word)) /* b.cond, barriers, hints */
		return compute(NO_REGISTER, 0);
	return unknown();
}

struct operation operation_of(uint32_t word, uint64_t vaddr)
{
	if (matches(word, 0x1c000000, 0x10000000))
		return with_immediate(word, vaddr);
	if (matches(word, 0x1c000000, 0x14000000))
		return with_control(word);
	if (matches(word, 0x0a000000, 0x08000000))
		return with_memory(word, vaddr);
	if (matches(word, 0x0e000000, 0x0a000000))
		return with_registers(word);
	return matches(word, 0x0e000000, 0x0e000000) ? with_floats(word) : unknown();
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Registers by their DWARF numbers, and the parts of an instruction. For this folder only. */
#pragma once

#include <string.h>

#include "arch/arch.h"

enum {
	X0,
	X1,
	X8 = 8,
	X19 = 19,
	X28 = 28,
	FP,
	LR,
	SP,
	PC,
	PSTATE /* has no number, and gets the next */
};

enum {
	INSTRUCTION_SIZE = 4,
	ZERO_OR_SP = 31, /* in a register field; which it means depends on the instruction */
};

static inline uint32_t word_at(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof(word));
	return word;
}

static inline uint32_t bits(uint32_t word, int high, int low)
{
	return word >> low & ((2u << (high - low)) - 1);
}

static inline bool bit(uint32_t word, int number)
{
	return word >> number & 1;
}

static inline int64_t signed_bits(uint32_t word, int high, int low)
{
	return (int64_t)bits(word, high, low) - ((int64_t)bit(word, high) << (high - low + 1));
}

static inline bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

static inline bool is_bti(uint32_t word)
{
	return matches(word, 0xffffff3f, 0xd503241f);
}

/* paciasp, pacibsp, paciaz and pacibz. */
static inline bool is_signing(uint32_t word)
{
	return matches(word, 0xffffff9f, 0xd503231f);
}

/* autiasp and its like. */
static inline bool is_authenticating(uint32_t word)
{
	return matches(word, 0xffffff9f, 0xd503239f);
}

enum operation_kind {
	OPERATION_OTHER,
	OPERATION_MOVE, /* data[0] = base + offset, in `size` bytes; a base of NO_REGISTER is 0 */
	OPERATION_PAGE, /* the same, of the upper bits of an address */
	OPERATION_SUM,	/* of two registers */
	OPERATION_MASK, /* data[0] = base & data[1] */
	OPERATION_LOAD, /* of `count` registers of `size` bytes each, at base + offset */
	OPERATION_STORE,
	OPERATION_UNKNOWN, /* it may do anything but jump */
};

/* What an instruction does to the registers and to memory. */
struct operation {
	enum operation_kind kind;
	uint64_t read, written;	 /* REGISTER_BITs */
	uint32_t floats_read;	 /* a bit for each SIMD register: those that it surely reads */
	uint32_t floats_written; /* and those that it may write */
	int data[2];		 /* NO_REGISTER for the zero register */
	unsigned count, size;
	int base;
	int64_t offset;
	bool is_indexed;
	int64_t base_change; /* added to the base after the access */
};

struct operation operation_of(uint32_t word, uint64_t vaddr);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a file's code may be entered from afar, found without decoding it: symbols, long branches
 * from other functions, addresses in code and data, jump tables, landing pads and Go's deferreturn.
 * Bytes that only look like one of these count too.
 */
#pragma once

#include "code/code_image.h"

/* A function and what follows it up to the next, or code that no function is known for. */
struct code_unit {
	struct range vaddrs;
	uint64_t body_end; /* of the function */
	bool has_unknown_pads;
};

/* Both count from the start of the code. */
struct branch {
	uint32_t to, from;
};

struct entry_points {
	bool is_built, is_complete;
	struct range vaddrs;
	uint8_t *bits;	      /* for each byte */
	uint8_t *taken_bits;  /* those of them whose address is taken, so that they may be data */
	uint8_t *case_bits;   /* those that a table of offsets leads to */
	uint8_t *number_bits; /* those known only from a word of data that nothing relocates */
	VECTOR(struct code_unit) units; /* in order; they cover every section of code */
	VECTOR(uint64_t) tables;	/* in order: the jump tables of offsets that were read */
	VECTOR(struct branch) branches; /* by target: long ones, to where nothing else leads */
	bool has_fixed_address;		/* so any number may be an address */
	bool has_non_call_exceptions;
};

/* Lasts as long as the binary. NULL if part of the file cannot be read. */
const struct entry_points *entry_points_of(const struct code_image *image);

static inline bool entry_points_bit(const struct entry_points *points, const uint8_t *bits,
				    uint64_t vaddr)
{
	uint64_t bit = vaddr - points->vaddrs.start;

	return bits[bit / 8] >> bit % 8 & 1;
}

static inline bool entry_points_has(const struct entry_points *points, uint64_t vaddr)
{
	return entry_points_bit(points, points->bits, vaddr);
}

static inline bool entry_points_is_taken(const struct entry_points *points, uint64_t vaddr)
{
	return entry_points_bit(points, points->taken_bits, vaddr);
}

static inline bool entry_points_is_case(const struct entry_points *points, uint64_t vaddr)
{
	return entry_points_bit(points, points->case_bits, vaddr);
}

static inline bool entry_points_is_number(const struct entry_points *points, uint64_t vaddr)
{
	return entry_points_bit(points, points->number_bits, vaddr);
}

int branch_compare(const void *left, const void *right);

bool entry_points_is_table(const struct entry_points *points, uint64_t vaddr);

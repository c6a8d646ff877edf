// SPDX-License-Identifier: GPL-2.0-or-later
/* What the processors' calling conventions have in common. For this folder only. */
#pragma once

#include "arch/convention.h"

/* The argument registers and stack slots that are still free. */
struct arg_allocator {
	const int *integers;
	size_t integer_count;
	size_t float_count;
	uint64_t stack; /* the bytes taken so far, above any return address */
	unsigned next_float;
};

static inline uint64_t align_up(uint64_t offset, uint64_t alignment)
{
	return alignment ? (offset + alignment - 1) / alignment * alignment : offset;
}

struct piece arg_take_stack(struct arg_allocator *allocator, uint64_t size, uint64_t alignment);
struct piece arg_take_integer(struct arg_allocator *allocator);

/* Returns the number of the SIMD register. */
unsigned arg_take_float(struct arg_allocator *allocator);

/* Places an argument of which the caller passes the address. */
void arg_take_reference(struct arg_allocator *allocator, struct passed *argument);

/* Reads a sum of numbers and at most one symbol, and returns what follows it. */
const char *spelled_displacement(const char *text, struct spelled_operand *operand);

/* The low half of the SIMD register with this number. */
bool spelled_float_register(const char *digits, size_t length, int *reg);

/* The rest is in each processor's subfolder. */
extern const struct arg_allocator go_allocator;
extern const uint64_t c_result_set; /* REGISTER_BITs */

/* As convention_place. `result` may be NULL. */
size_t convention_place_c(struct passing arguments, struct passed *result);

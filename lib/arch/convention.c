// SPDX-License-Identifier: GPL-2.0-or-later
/* Go's internal ABI, which is the same everywhere but for its registers, and helpers for C's. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "arch/convention_internal.h"

struct piece arg_take_stack(struct arg_allocator *allocator, uint64_t size, uint64_t alignment)
{
	uint64_t at = align_up(allocator->stack, alignment);

	allocator->stack = at + size;
	return piece_of(PIECE_MEMORY, arch.stack_register, (int64_t)(at + arch.call_push));
}

struct piece arg_take_integer(struct arg_allocator *allocator)
{
	allocator->integer_count--;
	return piece_of(PIECE_VALUE, *allocator->integers++, 0);
}

unsigned arg_take_float(struct arg_allocator *allocator)
{
	allocator->float_count--;
	return allocator->next_float++;
}

void arg_take_reference(struct arg_allocator *allocator, struct passed *argument)
{
	struct piece pointer = allocator->integer_count ? arg_take_integer(allocator)
							: arg_take_stack(allocator, WORD, WORD);

	if (pointer.kind == PIECE_MEMORY)
		path_load(&pointer.path);
	pointer.kind = PIECE_MEMORY;
	argument->location = location_of(pointer);
}

static void place_go_leaves(struct arg_allocator *allocator, struct passed *value,
			    bool are_integers)
{
	for (const struct leaf *leaf = value->leaves; leaf < value->leaves + value->leaf_count;
	     leaf++) {
		if ((leaf->class == LEAF_INTEGER) != are_integers)
			continue;

		struct piece piece =
			are_integers ? arg_take_integer(allocator)
				     : piece_of(PIECE_VALUE,
						FLOAT_LOW + (int)arg_take_float(allocator), 0);

		if (value->location.count < MAX_PIECES - 1)
			location_add(&value->location, piece, leaf->offset, leaf->size);
	}
}

/* Go gives every scalar a register of its own, or puts the whole value on the stack. */
static void place_go_value(struct arg_allocator *allocator, struct passed *value)
{
	size_t integers = 0;

	for (size_t i = 0; i < value->leaf_count; i++)
		integers += value->leaves[i].class == LEAF_INTEGER;
	if (!value->size || value->has_array || value->has_more_leaves ||
	    integers > allocator->integer_count ||
	    value->leaf_count - integers > allocator->float_count) {
		value->location =
			location_of(arg_take_stack(allocator, value->size, value->alignment));
		return;
	}
	place_go_leaves(allocator, value, true);
	place_go_leaves(allocator, value, false);

	struct piece rest = piece_missing("spread over too many registers");

	if (integers < MAX_PIECES)
		rest.path.reg = FLOAT_LOW;
	location_add(&value->location, rest, 0, value->size);
}

/* Returns where the stack is free again. */
static uint64_t place_go(struct passing values, uint64_t stack)
{
	struct arg_allocator allocator = go_allocator;

	allocator.stack = stack;
	for (size_t i = 0; i < values.count; i++)
		place_go_value(&allocator, &values.items[i]);
	return align_up(allocator.stack, WORD);
}

size_t convention_place(enum convention convention, struct passing arguments,
			struct passing results)
{
	if (convention == CONVENTION_C)
		return convention_place_c(arguments, results.count ? results.items : NULL);
	place_go(results, place_go(arguments, go_allocator.stack));
	return arguments.count;
}

uint64_t convention_result_registers(enum convention convention)
{
	uint64_t registers = c_result_set;

	for (size_t i = 0; convention == CONVENTION_GO && i < go_allocator.integer_count; i++)
		registers |= REGISTER_BIT(go_allocator.integers[i]);
	return registers;
}

struct piece convention_word(enum convention convention, unsigned index)
{
	bool is_go = convention == CONVENTION_GO;
	unsigned count = is_go ? go_allocator.integer_count : (unsigned)arch.argument_count;

	if (index < count)
		return piece_of(PIECE_VALUE,
				(is_go ? go_allocator.integers : arch.argument_registers)[index],
				0);
	return piece_of(PIECE_MEMORY, arch.stack_register,
			arch.call_push + (int64_t)((is_go ? go_allocator.stack : 0) +
						   (uint64_t)(index - count) * WORD));
}

bool spelled_float_register(const char *digits, size_t length, int *reg)
{
	char *end;
	unsigned long number = strtoul(digits, &end, 10);

	if (!isdigit((unsigned char)*digits) || end != digits + length ||
	    number >= arch.float_count)
		return false;
	*reg = FLOAT_LOW + (int)number;
	return true;
}

const char *spelled_displacement(const char *text, struct spelled_operand *operand)
{
	while (*text && *text != '(') {
		char *rest;

		text += *text == '+';
		if (isdigit((unsigned char)text[*text == '-'])) {
			path_add(&operand->piece.path, strtoull(text, &rest, 0));
			text = rest;
		} else if (!operand->symbol && (isalpha((unsigned char)*text) || *text == '_')) {
			operand->symbol = text;
			operand->symbol_length = strcspn(text, "+-(]");
			text += operand->symbol_length;
		} else {
			break;
		}
	}
	return text;
}

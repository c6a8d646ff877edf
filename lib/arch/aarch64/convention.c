// SPDX-License-Identifier: GPL-2.0-or-later
/* The Arm 64-bit procedure call standard, section 6.8, and the registers of Go's internal ABI. */
#include <stdlib.h>
#include <sys/param.h>

#include "arch/aarch64/encoding.h"
#include "arch/convention_internal.h"
#include "base/memory.h"
#include "base/text.h"

enum {
	GO_FLOAT_REGISTERS = 16,
	MAX_MEMBERS = 4,
	PAIR = 2 * WORD,
};

static const int go_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

/* Go leaves the first word of the stack to the return address. */
const struct arg_allocator go_allocator = { go_registers, COUNT_OF(go_registers),
					    GO_FLOAT_REGISTERS, WORD, 0 };
const uint64_t c_result_set = REGISTER_BIT(X0) | REGISTER_BIT(X1);
const struct llvm_results llvm_results = {
	.words = { X0, X1, X1 + 1 },
	.address_register = NO_REGISTER,
	.preserved = (REGISTER_BIT(LR) - REGISTER_BIT(X19)) | REGISTER_BIT(SP),
};

static bool is_like(const struct leaf *a, const struct leaf *b)
{
	return a->class != LEAF_INTEGER && b->class != LEAF_INTEGER && a->size == b->size &&
	       (a->class == LEAF_VECTOR) == (b->class == LEAF_VECTOR);
}

/* How many floating-point registers it takes, if it is up to four reals or vectors of a kind. */
static unsigned float_members(const struct passed *value)
{
	const struct leaf *first = value->leaves;
	unsigned filled = 0;

	if (!value->leaf_count || value->is_nontrivial || !first->size || first->size > PAIR ||
	    value->size > MAX_MEMBERS * first->size || value->size % first->size ||
	    (first->class == LEAF_VECTOR && first->size < WORD))
		return 0;
	for (const struct leaf *leaf = first; leaf < first + value->leaf_count; leaf++) {
		if (!is_like(leaf, first) || leaf->offset >= value->size)
			return 0;
		filled |= 1u << leaf->offset / first->size;
	}

	unsigned count = value->size / first->size;

	return filled == (1u << count) - 1 ? count : 0;
}

/* A leaf that was not listed could be of another kind. Compilers differ on tiny vectors. */
static bool is_certain(const struct passed *value)
{
	if (value->has_more_leaves)
		return !float_members(value);
	return value->leaf_count != 1 || value->leaves[0].class != LEAF_VECTOR ||
	       value->leaves[0].size >= WORD;
}

static bool is_by_reference(const struct passed *value)
{
	return value->is_nontrivial || (value->size > PAIR && !float_members(value));
}

static struct location in_words(struct arg_allocator *allocator, uint64_t size)
{
	struct location location = { 0 };

	for (uint64_t offset = 0; offset < size; offset += WORD)
		location_add(&location, arg_take_integer(allocator), offset, WORD);
	return location;
}

static struct location in_floats(struct arg_allocator *allocator, const struct passed *value)
{
	struct location location = { 0 };
	uint64_t size = value->leaves[0].size;

	for (uint64_t offset = 0; offset < value->size; offset += size)
		location_add_float(&location, arg_take_float(allocator), offset, size);
	return location;
}

/* The address of a large result comes in x8, which the function need not keep. */
static struct location result_location(const struct passed *result)
{
	struct arg_allocator allocator = { arch.argument_registers, 2, MAX_MEMBERS, 0, 0 };

	if (!is_certain(result))
		return location_of(piece_missing(PLACE_NOT_KNOWN));
	if (float_members(result))
		return in_floats(&allocator, result);
	if (is_by_reference(result))
		return location_of(piece_missing(ADDRESS_NOT_RETURNED));
	return in_words(&allocator, result->size);
}

/*
 * A struct has the alignment of its members, unless it is packed, whatever is asked for the whole.
 * The debug information shows neither.
 */
static bool is_alignment_certain(const struct passed *value)
{
	bool has_wide_leaf = false;

	for (size_t i = 0; i < value->leaf_count; i++)
		has_wide_leaf |= value->leaves[i].size == PAIR;
	return !value->is_aggregate || value->is_complex ||
	       (!has_wide_leaf && value->alignment < PAIR);
}

/* False if its place, and so those after it, depend on what is not known. */
static bool place_argument(struct arg_allocator *allocator, struct passed *argument)
{
	uint64_t alignment = argument->alignment < PAIR ? WORD : PAIR;
	size_t floats = float_members(argument), words = align_up(argument->size, WORD) / WORD;
	bool is_odd = !floats && allocator->integer_count % 2;

	if (floats && floats <= allocator->float_count) {
		argument->location = in_floats(allocator, argument);
		return true;
	}
	if (is_odd && !is_alignment_certain(argument))
		return false;
	if (is_odd && alignment == PAIR)
		arg_take_integer(allocator);
	if (!floats && words <= allocator->integer_count) {
		argument->location = in_words(allocator, argument->size);
		return true;
	}
	if (allocator->stack % PAIR && !is_alignment_certain(argument))
		return false;
	*(floats ? &allocator->float_count : &allocator->integer_count) = 0;
	argument->location = location_of(arg_take_stack(allocator, words * WORD, alignment));
	return true;
}

size_t convention_place_c(struct passing arguments, struct passed *result)
{
	struct arg_allocator allocator = { arch.argument_registers, arch.argument_count,
					   FLOAT_ARGUMENT_COUNT, 0, 0 };

	if (result)
		result->location = result_location(result);
	for (size_t i = 0; i < arguments.count; i++) {
		struct passed *argument = &arguments.items[i];

		if (!is_certain(argument))
			return i;
		if (is_by_reference(argument))
			arg_take_reference(&allocator, argument);
		else if (!place_argument(&allocator, argument))
			return i;
	}
	return arguments.count;
}

bool convention_register(const char *name, size_t length, int *reg, unsigned *size)
{
	AUTO(free) char *whole = string_slice(name, length);

	*size = *whole == 'w' || (*whole == 's' && whole[1] != 'p') ? WORD / 2 : WORD;
	if (length && strchr("vqds", *whole) && spelled_float_register(whole + 1, length - 1, reg))
		return true;
	if (*whole == 'w')
		*whole = 'x';
	for (*reg = 0; *reg <= SP; ++*reg) {
		if (text_equal(whole, arch_register_name(*reg)))
			return true;
	}
	*reg = text_equal(whole, "fp") ? FP : LR;
	return text_in_list(whole, "fp lr");
}

/* What follows the bracket of [x0], [sp, 12], [x29, #-4] or [x0, #:lo12:symbol]. */
static bool read_memory(const char *text, struct spelled_operand *operand)
{
	size_t length = strcspn(text, ",]");
	unsigned size;

	if (!convention_register(text, length, &operand->piece.path.reg, &size))
		return false;
	text += length + strspn(text + length, ", #");

	/* The register then has the rest of the symbol's address. */
	bool has_symbol = text_starts(text, ":lo12:");

	if (has_symbol) {
		operand->piece.path.reg = NO_REGISTER;
		text += strlen(":lo12:");
	}
	text = spelled_displacement(text, operand);
	return text_equal(text, "]") && has_symbol == (operand->symbol != NULL);
}

struct spelled_operand convention_operand(const char *text)
{
	struct spelled_operand operand = { .piece = piece_of(PIECE_MEMORY, NO_REGISTER, 0) };
	bool is_understood;
	unsigned size;
	int reg;

	if (*text && strchr("hb", *text) && text_is_decimal(text + 1))
		return (struct spelled_operand){ .piece = piece_missing(IN_FLOAT_REGISTER) };
	if (*text == '[') {
		is_understood = read_memory(text + 1, &operand);
	} else if (convention_register(text, strlen(text), &reg, &size)) {
		operand.piece = piece_of(PIECE_VALUE, reg, 0);
		is_understood = true;
	} else {
		text = text_in_list(text, "xzr wzr") ? "0" : text + (*text == '#');
		is_understood = *text && !*spelled_displacement(text, &operand);
		operand.piece.kind = operand.symbol ? PIECE_VALUE : PIECE_CONSTANT;
	}
	if (is_understood)
		return operand;
	return (struct spelled_operand){ .piece = piece_missing("the kernel cannot fetch it") };
}

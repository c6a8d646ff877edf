// SPDX-License-Identifier: GPL-2.0-or-later
/* The System V ABI, section 3.2.3, and the registers of Go's internal ABI. */
#include <sys/param.h>

#include "arch/convention_internal.h"
#include "arch/x86_64/registers.h"
#include "base/memory.h"
#include "base/text.h"

enum {
	GO_FLOAT_REGISTERS = 15,
};

static const int c_result_registers[] = { AX, DX };
static const int go_registers[] = { AX, BX, CX, DI, SI, R8, R9, R10, R11 };

const struct arg_allocator go_allocator = { go_registers, COUNT_OF(go_registers),
					    GO_FLOAT_REGISTERS, 0, 0 };
const uint64_t c_result_set = REGISTER_BIT(AX) | REGISTER_BIT(DX);
const struct llvm_results llvm_results = {
	.words = { AX, DX, CX },
	.address_register = DI,
	.preserved = REGISTER_BIT(BX) | REGISTER_BIT(BP) | REGISTER_BIT(SP) |
		     (REGISTER_BIT(IP) - REGISTER_BIT(R11 + 1)),
};

/* The class of eight bytes. Where two leaves share them, the later class here wins. */
enum word_class {
	CLASS_NONE,
	CLASS_FLOAT_REST, /* the upper half of a vector register */
	CLASS_FLOAT,
	CLASS_X87,
	CLASS_INTEGER,
};

/* False for a value that goes in memory. */
static bool classify(const struct passed *value, enum word_class classes[2])
{
	classes[0] = classes[1] = CLASS_NONE;
	if (value->size > 2 * WORD || value->is_packed || value->is_nontrivial)
		return false;
	for (const struct leaf *leaf = value->leaves; leaf < value->leaves + value->leaf_count;
	     leaf++) {
		unsigned first = leaf->offset / WORD;

		for (unsigned i = first; i < 2 && i * WORD < leaf->offset + leaf->size; i++) {
			enum word_class class = leaf->class == LEAF_INTEGER	  ? CLASS_INTEGER
						: leaf->class == LEAF_LONG_DOUBLE ? CLASS_X87
						: i == first			  ? CLASS_FLOAT
							     : CLASS_FLOAT_REST;

			classes[i] = MAX(classes[i], class);
		}
	}
	return true;
}

/* The upper half of a vector goes with the lower, unless a union has an integer there. */
static bool begins_float(const enum word_class classes[2], unsigned index)
{
	return classes[index] == CLASS_FLOAT ||
	       (classes[index] == CLASS_FLOAT_REST && classes[0] != CLASS_FLOAT);
}

static struct piece take_word(struct arg_allocator *allocator, const enum word_class classes[2],
			      unsigned index)
{
	if (classes[index] == CLASS_INTEGER)
		return arg_take_integer(allocator);
	if (classes[index] == CLASS_NONE || classes[0] == CLASS_X87 || classes[1] == CLASS_X87)
		return piece_missing(IN_FLOAT_REGISTER);
	if (begins_float(classes, index))
		return piece_of(PIECE_VALUE, FLOAT_LOW + (int)arg_take_float(allocator), 0);
	return piece_of(PIECE_VALUE, FLOAT_HIGH + (int)allocator->next_float - 1, 0);
}

static bool take_words(struct arg_allocator *allocator, struct passed *value,
		       const enum word_class classes[2])
{
	size_t integers = (classes[0] == CLASS_INTEGER) + (classes[1] == CLASS_INTEGER);
	size_t floats = begins_float(classes, 0) + begins_float(classes, 1);

	if (integers > allocator->integer_count || floats > allocator->float_count)
		return false;
	for (unsigned i = 0; i < 2 && i * WORD < value->size; i++)
		location_add(&value->location, take_word(allocator, classes, i), i * WORD, WORD);
	return true;
}

/* A register if the file was compiled for AVX, and memory if not. */
static bool is_wide_vector(const struct passed *value)
{
	return value->size > 2 * WORD && value->leaf_count == 1 &&
	       value->leaves[0].class == LEAF_VECTOR;
}

/* clang puts a value in memory even if all that is unaligned in it is a struct of bit-fields. */
static bool is_certain(const struct passed *value)
{
	if (value->size > 2 * WORD)
		return !is_wide_vector(value);
	return !value->has_more_leaves && (value->is_packed || !value->has_unaligned_struct);
}

/* A struct may be packed though each member is aligned, which debug information does not show. */
static bool is_padding_certain(const struct arg_allocator *allocator, const struct passed *value)
{
	return !value->is_aggregate || value->is_complex ||
	       align_up(allocator->stack, value->alignment) == allocator->stack;
}

/* Returns whether the caller passes the address at which to store it. */
static bool place_c_result(struct passed *result)
{
	struct arg_allocator allocator = { c_result_registers, COUNT_OF(c_result_registers), 2, 0,
					   0 };
	enum word_class classes[2];

	if (classify(result, classes)) {
		take_words(&allocator, result, classes);
		return false;
	}
	if (result->is_complex && result->leaves[0].class == LEAF_LONG_DOUBLE) {
		result->location = location_of(piece_missing(IN_FLOAT_REGISTER));
		return false;
	}
	result->location = location_of(piece_of(PIECE_MEMORY, AX, 0));
	return true;
}

size_t convention_place_c(struct passing arguments, struct passed *result)
{
	struct arg_allocator allocator = { arch.argument_registers, arch.argument_count,
					   FLOAT_ARGUMENT_COUNT, 0, 0 };

	if (result && !is_certain(result)) {
		result->location = location_of(piece_missing(PLACE_NOT_KNOWN));
		return 0;
	}
	if (result && place_c_result(result))
		arg_take_integer(&allocator);
	for (size_t i = 0; i < arguments.count; i++) {
		struct passed *argument = &arguments.items[i];
		enum word_class classes[2];

		if (!is_certain(argument))
			return i;
		if (argument->is_nontrivial) {
			arg_take_reference(&allocator, argument);
			continue;
		}
		if (classify(argument, classes) && classes[0] != CLASS_X87 &&
		    classes[1] != CLASS_X87 && take_words(&allocator, argument, classes))
			continue;
		/* Before version 18, clang splits a 128-bit integer here, or aligns it to 8. */
		if (argument->leaf_count == 1 && argument->leaves[0].class == LEAF_INTEGER &&
		    argument->leaves[0].size > WORD)
			return i;
		if (!is_padding_certain(&allocator, argument))
			return i;
		argument->location =
			location_of(arg_take_stack(&allocator, align_up(argument->size, WORD),
						   MAX(argument->alignment, WORD)));
	}
	return arguments.count;
}

bool convention_register(const char *name, size_t length, int *reg, unsigned *size)
{
	/* By DWARF number; the names mean 8, 4, 2 and 1 bytes. */
	static const char *const names[][4] = {
		{ "rax", "eax", "ax", "al" },	   { "rdx", "edx", "dx", "dl" },
		{ "rcx", "ecx", "cx", "cl" },	   { "rbx", "ebx", "bx", "bl" },
		{ "rsi", "esi", "si", "sil" },	   { "rdi", "edi", "di", "dil" },
		{ "rbp", "ebp", "bp", "bpl" },	   { "rsp", "esp", "sp", "spl" },
		{ "r8", "r8d", "r8w", "r8b" },	   { "r9", "r9d", "r9w", "r9b" },
		{ "r10", "r10d", "r10w", "r10b" }, { "r11", "r11d", "r11w", "r11b" },
		{ "r12", "r12d", "r12w", "r12b" }, { "r13", "r13d", "r13w", "r13b" },
		{ "r14", "r14d", "r14w", "r14b" }, { "r15", "r15d", "r15w", "r15b" },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		for (unsigned j = 0; j < COUNT_OF(names[i]); j++) {
			if (strlen(names[i][j]) != length || memcmp(names[i][j], name, length) != 0)
				continue;
			*reg = (int)i;
			*size = WORD >> j;
			return true;
		}
	}
	*size = WORD;
	return length > strlen("xmm") && text_starts(name, "xmm") &&
	       spelled_float_register(name + strlen("xmm"), length - strlen("xmm"), reg);
}

struct spelled_operand convention_operand(const char *text)
{
	struct spelled_operand operand = { .piece = piece_of(PIECE_MEMORY, NO_REGISTER, 0) };
	int *reg = &operand.piece.path.reg;
	bool is_understood;
	unsigned size;

	if (text_starts(text, "%xmm") &&
	    !convention_register(text + 1, strlen(text + 1), reg, &size))
		return (struct spelled_operand){ .piece = piece_missing(IN_FLOAT_REGISTER) };
	if (*text == '%') {
		operand.piece.kind = PIECE_VALUE;
		is_understood = convention_register(text + 1, strlen(text + 1), reg, &size);
	} else if (*text == '$') {
		is_understood = !*spelled_displacement(text + 1, &operand);
		operand.piece.kind = operand.symbol ? PIECE_VALUE : PIECE_CONSTANT;
	} else {
		text = spelled_displacement(text, &operand);
		if (operand.symbol)
			is_understood = !*text || text_equal(text, "(%rip)");
		else
			is_understood = text_starts(text, "(%") && text_ends(text, ")") &&
					convention_register(text + 2, strlen(text) - 3, reg, &size);
	}
	if (is_understood)
		return operand;
	return (struct spelled_operand){ .piece = piece_missing("the kernel cannot fetch it") };
}

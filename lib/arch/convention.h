// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where calling conventions put arguments and results. Arguments are placed as they are at the
 * function's first instruction, and results as they are at its return instruction.
 */
#pragma once

#include "arch/location.h"

enum convention {
	CONVENTION_C,
	CONVENTION_GO,
};

enum leaf_class {
	LEAF_INTEGER,
	LEAF_FLOAT,
	LEAF_LONG_DOUBLE,
	LEAF_VECTOR,
};

/* One scalar of a value. */
struct leaf {
	enum leaf_class class;
	uint32_t offset;
	uint32_t size;
};

enum {
	MAX_LEAVES = 32
};

/* What a convention needs to know of a type. */
struct passed {
	uint64_t size;
	uint64_t alignment;
	bool is_nontrivial; /* non-trivial for calls (Itanium C++ ABI) */
	bool is_packed;	    /* a scalar is not aligned */
	bool has_unaligned_struct;
	bool is_aggregate;
	bool is_complex;
	bool has_array; /* of several elements */
	bool has_more_leaves;
	size_t leaf_count;
	struct leaf leaves[MAX_LEAVES];

	struct location location; /* the answer */
};

struct passing {
	struct passed *items;
	size_t count;
};

/*
 * Sets every location. C has one result at most. Returns how many of the arguments are placed for
 * certain; the rest depend on compiler options.
 */
size_t convention_place(enum convention convention, struct passing arguments,
			struct passing results);

/* The REGISTER_BITs of all that may hold a result. */
uint64_t convention_result_registers(enum convention convention);

enum {
	MAX_RESULT_WORDS = 3,
	RESULT_FLOATS = 2, /* from the first SIMD register on */
};

/* What LLVM's own convention, which Rust's is built on, does with a result. */
struct llvm_results {
	int words[MAX_RESULT_WORDS]; /* the registers that its integers take, in order */
	/*
	 * The argument that has the address of a result in memory, whether or not it is marked
	 * `sret`; if it is, the address is returned. NO_REGISTER where neither is so.
	 */
	int address_register;
	uint64_t preserved; /* the REGISTER_BITs that a call leaves alone */
};

extern const struct llvm_results llvm_results;

/* Where argument `index` is, if it and all before it are words. */
struct piece convention_word(enum convention convention, unsigned index);

/* A register by any of its names, without the %, and the bytes that this name means. */
bool convention_register(const char *name, size_t length, int *reg, unsigned *size);

/* An operand as the assembler spells it in a USDT note. */
struct spelled_operand {
	struct piece piece;
	const char *symbol; /* whose address is to be added to the path, or NULL */
	size_t symbol_length;
};

struct spelled_operand convention_operand(const char *text);

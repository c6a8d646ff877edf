// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's instructions, and the ways out of it. */
#pragma once

#include "arch/arch.h"
#include "binary/binary.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_TAIL,     /* goes on to the function at `target`, in the same file */
	EXIT_COMPUTED, /* jumps to where `pointer` says, which may turn out to be inside */
	EXIT_LOOP,     /* jumps to the function's own first instruction */
};

/* A probe on a computed jump tells a target inside the function for only so many of its parts. */
enum {
	MOST_PARTS_TOLD = 2
};

struct body_exit {
	enum exit_kind kind;
	uint64_t vaddr;
	struct condition condition;
	bool is_fall;	/* no jump: the code ends with this instruction, and runs on */
	int64_t height; /* the stack pointer as it leaves, less that at the entry; see heights.h */
	uint64_t target;
	struct operand pointer; /* is_indexed where it cannot be read */
};

/* A stretch of the file: the function itself, a cold part, or code shared with another. */
struct body_part {
	struct range vaddrs;
	uint8_t *code;
	uint8_t *marks;
	bool is_own; /* not another function's, so all the code in it counts */
};

struct body {
	struct binary *binary;
	uint64_t entry_vaddr;
	VECTOR(struct body_part) parts;		 /* the first has the entry */
	VECTOR(struct instruction) instructions; /* in order of address */
	VECTOR(struct body_exit) exits;
	bool has_hidden_targets; /* a table leads to instructions that no branch names */
};

/* On failure the error is a reason, such as "its code cannot be decoded". Free it either way. */
bool body_read(struct binary *binary, uint64_t entry_vaddr, struct body *out, struct error *err);
void body_free(struct body *body);

#define body_free_by_scope body_free

/* NULL unless an instruction begins exactly there. */
const struct instruction *body_at(const struct body *body, uint64_t vaddr);

/* The instruction that this byte is part of, or NULL. */
const struct instruction *body_around(const struct body *body, uint64_t vaddr);

/* The neighbours in memory, or NULL. */
const struct instruction *body_before(const struct body *body,
				      const struct instruction *instruction);
const struct instruction *body_after(const struct body *body,
				     const struct instruction *instruction);

/* Whether a direct jump of this function leads there. */
bool body_is_target(const struct body *body, const struct instruction *instruction);

const uint8_t *body_code(const struct body *body, const struct instruction *instruction);
struct effects body_effects(const struct body *body, const struct instruction *instruction);

/* As in the symbol table; NULL if it has none, or is behind a pointer. */
const char *body_callee_name(const struct body *body, const struct instruction *call);

/*
 * Whether it names an address in the file, alone or with the page that was loaded last before it.
 */
bool body_address(const struct body *body, const struct instruction *instruction,
		  struct operand *out);

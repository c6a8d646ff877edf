// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's control-flow graph: its instructions, branch targets and exits. */
#pragma once

#include "arch/arch.h"
#include "binary/binary.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_TAIL,     /* a tail call of the function at `target`, in the same file */
	EXIT_INDIRECT, /* jumps to where `pointer` says, which may turn out to be inside */
	EXIT_LOOP,     /* jumps to the function's own first instruction */
};

/* A probe on an indirect jump checks its target against only so many parts of the function. */
enum {
	MAX_PARTS_CHECKED = 2
};

struct cfg_exit {
	enum exit_kind kind;
	uint64_t vaddr;
	struct branch_condition condition;
	bool is_fall;	/* no jump: the code ends with this instruction, and runs on */
	int64_t height; /* the stack pointer as it leaves, less that at the entry; see
			   stack_height.h */
	uint64_t target;
	struct operand pointer; /* is_indexed where it cannot be read */
};

/* A stretch of the file: the function itself, a cold part, or code shared with another. */
struct cfg_part {
	struct range vaddrs;
	uint8_t *code;
	uint8_t *marks;
	bool is_own; /* not another function's, so all the code in it counts */
};

struct cfg {
	struct binary *binary;
	uint64_t entry_vaddr;
	VECTOR(struct cfg_part) parts;		 /* the first has the entry */
	VECTOR(struct instruction) instructions; /* in order of address */
	VECTOR(struct cfg_exit) exits;
	bool has_hidden_targets; /* a jump table leads to instructions that no branch names */
};

/* On failure the error is a reason, such as "its code cannot be decoded". Free it either way. */
bool cfg_read(struct binary *binary, uint64_t entry_vaddr, struct cfg *out, struct error *err);
void cfg_free(struct cfg *cfg);

#define cfg_free_by_scope cfg_free

/* NULL unless an instruction begins exactly there. */
const struct instruction *cfg_at(const struct cfg *cfg, uint64_t vaddr);

/* The instruction that this byte is part of, or NULL. */
const struct instruction *cfg_around(const struct cfg *cfg, uint64_t vaddr);

/* The neighbours in memory, or NULL. */
const struct instruction *cfg_before(const struct cfg *cfg, const struct instruction *instruction);
const struct instruction *cfg_after(const struct cfg *cfg, const struct instruction *instruction);

/* Whether control may run on into it from the instruction before. */
bool cfg_runs_into(const struct cfg *cfg, const struct instruction *instruction);

/* Whether a direct jump of this function leads there. */
bool cfg_is_target(const struct cfg *cfg, const struct instruction *instruction);

const uint8_t *cfg_code(const struct cfg *cfg, const struct instruction *instruction);
struct effects cfg_effects(const struct cfg *cfg, const struct instruction *instruction);

/* As in the symbol table; NULL if it has none, or is behind a pointer. */
const char *cfg_callee_name(const struct cfg *cfg, const struct instruction *call);

/*
 * Whether it names an address in the file, alone or with the page that was loaded last before it.
 */
bool cfg_address(const struct cfg *cfg, const struct instruction *instruction, struct operand *out);

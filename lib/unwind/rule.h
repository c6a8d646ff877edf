// SPDX-License-Identifier: GPL-2.0-or-later
/* The unwind rule of an address, from CFI or a heuristic, and cached. For this folder only. */
#pragma once

#include <elfutils/libdw.h>

#include "arch/stack.h"
#include "binary/binary.h"
#include "trace/event.h"

/* A DWARF expression; or without one, a register plus an offset. */
struct formula {
	const Dwarf_Op *ops;
	size_t op_count;
	int64_t offset;
	int base; /* NO_REGISTER stands for the CFA */
};

/* Where the caller's value of a register is. */
struct saved_register {
	struct formula formula;
	int reg;
	bool is_value; /* the formula gives the value, not its address */
};

enum rule_kind {
	RULE_UNKNOWN,
	RULE_OUTERMOST,
	RULE_CALLED,
	RULE_SIGNAL, /* the frame below was interrupted, and made no call */
};

struct unwind_rule {
	enum rule_kind kind;
	bool is_guess;	   /* that the frame register holds a frame pointer */
	bool loses_stack;  /* the CFA is only a lower bound */
	bool follows_call; /* so its address may be a return address, and is no mere pointer */
	int return_register;
	uint64_t unchanged; /* REGISTER_BITs */
	struct formula cfa; /* the stack pointer that the caller had */
	const struct saved_register *saved;
	size_t saved_count;
	struct backtrace place;
};

/* `vaddr` is a return address unless `is_exact`. NULL if it is not in the binary's code. */
const struct unwind_rule *unwind_rule_at(struct binary *binary, uint64_t vaddr, bool is_exact);

/*
 * How far the CFA is above the stack pointer at this byte of code, for when the frame pointer that
 * a rule goes by is not known. 0 if the frame has no fixed size.
 */
int64_t unwind_rule_frame_size(struct binary *binary, uint64_t vaddr);

/* For code that is in no file, and may keep frame pointers. `saved` must outlast the rule. */
struct unwind_rule unwind_rule_guess(struct saved_register saved[2]);

/* The same, at a function's first instruction. */
struct unwind_rule unwind_rule_at_entry(struct saved_register saved[2]);

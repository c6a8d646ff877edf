// SPDX-License-Identifier: GPL-2.0-or-later
/* From DWARF location expressions to pieces that an engine can fetch. For this folder only. */
#pragma once

#include "arch/prologue.h"
#include "dwarf/die.h"

/* Statements that have no code of their own share an address; gcc numbers them as views. */
#define LAST_VIEW UINT32_MAX

struct moment {
	struct binary *binary;
	Dwarf_Die function; /* the one that has the frame */
	uint64_t vaddr;
	uint32_t view;
	uint64_t twin_vaddr; /* its entry, if the function's own code was discarded for a twin's */
	bool is_in_prologue; /* past the entry, but the parameters may not be in the frame yet */
	const struct prologue *prologue; /* only at the function's entry */
};

enum {
	MAX_STACK_DEPTH = 8
};

/* DWARF's stack machine, which holds values and constants. It starts with an empty stack. */
struct evaluation {
	const struct moment *moment;
	Dwarf_Attribute *attribute;
	bool is_after_prologue;	       /* registers are meant as the prologue leaves them */
	const struct piece *registers; /* or as these have them, if it is not NULL */
	uint64_t later_vaddr;	       /* where those are the registers */
	uint64_t size;		       /* of the variable, or 0 */
	struct piece stack[MAX_STACK_DEPTH];
	size_t depth;
	bool is_value; /* the top is the value, not its address */
};

void location_expr_evaluate(struct evaluation *evaluation, Dwarf_Op *ops, size_t count,
			    struct location *out);

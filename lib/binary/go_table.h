// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions in Go's pclntab, which the runtime needs and so a stripped file keeps. */
#pragma once

#include "binary/pclntab.h"
#include "binary/symbol_tables.h"

enum go_flag {
	GO_TOP_FRAME = 1,
	GO_WRITES_SP = 2,
	GO_ASSEMBLY = 4,
};

struct go_function {
	struct range vaddrs; /* with the padding after it */
	const char *name;
	uint32_t stack_values, file_values, line_values, inline_values; /* for pclntab_value() */
	uint32_t inline_tree; /* from the source's data_vaddr, or UINT32_MAX */
	uint32_t unit;
	uint32_t defer_return; /* from its start, where it resumes after a recovery; or 0 */
	uint8_t kind;	       /* funcID */
	uint8_t flags;
};

/* Why some or all of a Go file's functions are missing from it, or NULL. */
const char *go_table_fault(struct binary *binary);

/* The function around this address, or NULL. */
const struct go_function *go_table_find(struct binary *binary, uint64_t vaddr);

/* The function of this name that is written in assembly, or NULL. */
const struct go_function *go_table_find_assembly(struct binary *binary, const char *name);

/* Adds every function, under the name that a symbol table would give it. */
void go_table_symbols(struct binary *binary, symbol_vector *out);

/* How far the stack has grown at this address since the function was entered; -1 if unknown. */
int64_t go_table_frame_size(struct binary *binary, uint64_t vaddr);

const struct pclntab *go_table_source(struct binary *binary);

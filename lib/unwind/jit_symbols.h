// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions of a perf map, whose lines are "START SIZE NAME" with the numbers in hexadecimal.
 * Code is freed and its memory used again, so a later line wins over an earlier one.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct jit_symbol {
	struct jit_symbol *older; /* in the same bucket */
	uint64_t start;
	uint32_t size;
	uint32_t line;
	uint64_t framed_from; /* the caller's; 0 at first */
	char name[];
};

/* A zeroed one is empty. */
struct jit_symbols {
	struct map buckets;
	struct arena arena;
	uint32_t count;
};

/* Takes one line, without its newline. A malformed one is passed over, and a long name is cut. */
void jit_symbols_add(struct jit_symbols *symbols, const char *line, size_t length);

/* NULL if no line has this address. It lasts until the symbols are freed. */
struct jit_symbol *jit_symbols_find(const struct jit_symbols *symbols, uint64_t address);

/* Leaves them empty. */
void jit_symbols_free(struct jit_symbols *symbols);

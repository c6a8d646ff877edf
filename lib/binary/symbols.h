// SPDX-License-Identifier: GPL-2.0-or-later
/* A file's function symbols. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

struct symbol {
	const char *raw;     /* as in the symbol table, without a version */
	const char *version; /* or NULL */
	const char *name;    /* read it through symbol_name() */
	uint64_t vaddr;
	uint64_t size;
	uint32_t unit; /* which source file a local symbol is from */
	bool is_local : 1;
	bool is_weak : 1;
	bool is_old_version : 1;
	bool is_ifunc : 1;    /* vaddr is a resolver, which picks the implementation */
	bool is_cold : 1;     /* rarely run code moved out of a function, which jumps to it */
	bool is_part : 1;     /* the later part of a function, which the earlier part calls */
	bool is_cfi_stub : 1; /* a jump to the function, in a table of clang's -fsanitize=cfi */
};

/* In order of address; of the aliases at one address, the most public comes first. */
struct symbols {
	struct symbol *items;
	size_t count;
};

/* For a stripped file these include what its debug file, or Go's own table, has. */
struct symbols symbols_all(struct binary *binary);

/* Those that are known without a debug file. */
struct symbols symbols_in_file(struct binary *binary);

/* If only exported functions are known, adds ", which is stripped" and how to get the rest. */
void symbols_explain_missing(struct binary *binary, struct buffer *out);

/* The aliases at exactly this address. */
struct symbols symbols_at(struct binary *binary, uint64_t vaddr);

/* The most public name of the function around this address, or NULL. */
struct symbol *symbols_covering(struct binary *binary, uint64_t vaddr);

/* Whether the rest of a name, from a dot on, begins as that of a part which was split off. */
bool symbol_suffix_is_cold(const char *suffix);

/* The next cold part of `function` after `previous`, which is NULL to begin. */
struct symbol *symbols_next_cold(struct binary *binary, const struct symbol *function,
				 const struct symbol *previous);

/* The name in the source. */
const char *symbol_name(struct binary *binary, struct symbol *symbol);

/* False only if neither of its names is `literal`. Far cheaper than symbol_name(). */
bool symbol_may_be_named(const struct symbol *symbol, const char *literal);

/* The bounds of the function around this address: by its symbol, else by its FDE. */
bool symbols_extent(struct binary *binary, uint64_t vaddr, struct range *out);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions and points of one file that a pattern matches. */
#pragma once

#include "binary/symbols.h"
#include "dwarf/usdt.h"
#include "pattern/pattern.h"
#include "trace/event.h"

enum match_kind {
	MATCH_FUNCTION,
	MATCH_INSTRUCTION,
	MATCH_IMPORT, /* calls of an imported function; the address is its GOT entry's */
	MATCH_LINE,
	MATCH_INLINED,
	MATCH_USDT,
};

struct match {
	enum match_kind kind;
	struct binary *binary;
	uint64_t vaddr;
	const char *name;	 /* lasts as long as the binary */
	const char *raw;	 /* the symbol, or NULL */
	bool is_literal;	 /* asked for by exactly this name */
	uint64_t resolver_vaddr; /* it is one of the functions that this IFUNC picks from */
	const char *obstacle;	 /* why it cannot be traced, or NULL */
	bool is_context;     /* it is traced only for the calls inside it, so --if does not apply */
	bool may_be_wrapper; /* an inline wrapper, from a header, of a library's function */
	struct statement point; /* of a line or an inlined instance */
	const struct usdt *usdt;
	const char *label; /* with --pretty, a name that tells it from its namesakes; or NULL */
	const struct pattern *within; /* one of --within that matches it, or NULL */
	struct span_marks span_marks;
	const struct heap_function *heap_function; /* for --leaks, or NULL: see allocators.h */
	int store_register;			   /* if that is a point after a store */
};

/* The name that it is shown by. */
static inline const char *match_label(const struct match *match)
{
	return match->label ?: match->name;
}

/* Tells the matches of one file apart. */
uint64_t match_key(const struct match *match);

/* The variables there, by debug information or by a prototype that is built in. */
struct scope match_scope(const struct match *match);

typedef VECTOR(struct match) match_vector;

void select_matches(struct binary *binary, const struct pattern *pattern, match_vector *out);

/* As pattern_rank(), for all that a pattern may say of a function: its source file and label too.
 */
unsigned select_rank(const struct pattern *pattern, const struct match *match);

/* Among the functions that the file imports. */
void select_imports(struct binary *binary, const struct pattern *pattern, match_vector *out);

/* For a pattern that gives an address, once that is turned into one of this file's. */
void select_address(struct binary *binary, const struct pattern *pattern, uint64_t vaddr,
		    match_vector *out);

/* Both are in one file. */
void select_subtract(match_vector *matches, const match_vector *unwanted);

/*
 * Drops from `matches`, all in one file, what `pattern` means under any of its names. False if it
 * means nothing in that file.
 */
bool select_exclude(match_vector *matches, const struct pattern *pattern);

/* Sorts the matches of one file by address, and keeps the best name for each. */
void select_merge(match_vector *matches);

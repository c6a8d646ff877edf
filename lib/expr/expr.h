// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the expressions of -a and --if into syntax trees. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/error.h"

enum expr_kind {
	/* Values of the program. */
	EXPR_NAME,   /* text */
	EXPR_MEMBER, /* left.text, or left->text */
	EXPR_INDEX,  /* left[integer] */
	EXPR_DEREFERENCE,
	EXPR_ADDRESS,
	EXPR_REGISTER, /* %text */
	EXPR_LOAD,     /* integer(left) */
	EXPR_CAST,     /* left:text, left:text[integer] or left:text[right] */
	/* Literals. */
	EXPR_INTEGER, /* if it was typed as a character, `text` has that too */
	EXPR_REAL,
	EXPR_STRING, /* `integer` bytes of text */
	/* Conditions. */
	EXPR_NOT,
	EXPR_AND,
	EXPR_OR,
	EXPR_COMPARE,
};

enum comparison {
	COMPARE_EQUAL,
	COMPARE_UNEQUAL,
	COMPARE_LESS,
	COMPARE_NOT_LESS,
	COMPARE_GREATER,
	COMPARE_NOT_GREATER,
	COMPARE_MATCHES,
	COMPARE_DIFFERS,
	COMPARE_SHARES_BITS,
	COMPARE_SHARES_NONE,
};

static inline enum comparison comparison_negated(enum comparison comparison)
{
	static const enum comparison opposites[] = {
		[COMPARE_EQUAL] = COMPARE_UNEQUAL,
		[COMPARE_UNEQUAL] = COMPARE_EQUAL,
		[COMPARE_LESS] = COMPARE_NOT_LESS,
		[COMPARE_NOT_LESS] = COMPARE_LESS,
		[COMPARE_GREATER] = COMPARE_NOT_GREATER,
		[COMPARE_NOT_GREATER] = COMPARE_GREATER,
		[COMPARE_MATCHES] = COMPARE_DIFFERS,
		[COMPARE_DIFFERS] = COMPARE_MATCHES,
		[COMPARE_SHARES_BITS] = COMPARE_SHARES_NONE,
		[COMPARE_SHARES_NONE] = COMPARE_SHARES_BITS,
	};

	return opposites[comparison];
}

struct expr {
	enum expr_kind kind;
	enum comparison comparison;
	const struct expr *left;
	const struct expr *right;
	const char *text;
	__int128 integer;
	double real;
};

static inline bool expr_is_literal(const struct expr *expr)
{
	return expr->kind == EXPR_INTEGER || expr->kind == EXPR_REAL || expr->kind == EXPR_STRING;
}

/* For values of the program. */
bool expr_equal(const struct expr *a, const struct expr *b);

/* Whether it uses this variable. */
bool expr_mentions(const struct expr *expr, const char *name);

/*
 * These build in `arena`. An error gives the column.
 *
 * [NAME=]EXPR[:TYPE]. Without a NAME, the name is EXPR as it was typed.
 */
bool expr_parse_value(const char *text, struct arena *arena, const char **name,
		      const struct expr **out, struct error *err);

/* A value that stands alone is compared with zero. */
bool expr_parse_condition(const char *text, struct arena *arena, const struct expr **out,
			  struct error *err);

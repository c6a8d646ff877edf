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
	EXPR_REGISTER,	 /* %text */
	EXPR_LOAD,	 /* integer(left) */
	EXPR_TYPED,	 /* left:text, left:text[integer] or left:text[right] */
	EXPR_CAST,	 /* (text)left; the type's name is not parsed here */
	EXPR_LENGTH,	 /* len(left) */
	EXPR_ARITHMETIC, /* in a count; `integer` is the operator's character */
	/* What a name turns out to mean if the program has no such variable. */
	EXPR_PROPERTY, /* text: pid, tid, comm or dur */
	EXPR_ALIAS,    /* text: the NAME= of the value `left`; `integer` is 1 if it is one of -A */
	/* Literals. */
	EXPR_INTEGER, /* a character has `text` too; 2m has two minutes, in ns, in `real` */
	EXPR_REAL,
	EXPR_STRING, /* `integer` bytes of text */
	EXPR_TIME,   /* `integer` nanoseconds */
	EXPR_NIL,
	EXPR_VARIANT, /* text(left), as in Some(5) */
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

static inline bool comparison_is_equality(enum comparison comparison)
{
	return comparison == COMPARE_EQUAL || comparison == COMPARE_UNEQUAL;
}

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
	unsigned column; /* from 1; a literal has none */
};

static inline bool expr_is_literal(const struct expr *expr)
{
	return expr->kind >= EXPR_INTEGER && expr->kind <= EXPR_NIL;
}

/* For values of the program. */
bool expr_equal(const struct expr *a, const struct expr *b);

/* Whether it uses this variable or property. */
bool expr_has(const struct expr *expr, enum expr_kind kind, const char *name);

/* Of Shape::Circle, Circle. */
const char *expr_last_name(const struct expr *expr);

/*
 * These build in `arena`. An error gives the column.
 *
 * [NAME=]EXPR[:TYPE]. Without a NAME, the name is EXPR as it was typed.
 */
bool expr_parse_value(const char *text, struct arena *arena, const char **name,
		      const struct expr **out, struct error *err);

/* A value that stands alone is compared with nil. */
bool expr_parse_condition(const char *text, struct arena *arena, const struct expr **out,
			  struct error *err);

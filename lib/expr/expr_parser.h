// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The state and the steps of parsing an expression, for this folder only. A step that fails returns
 * NULL, and leaves what it expected in the parser.
 */
#pragma once

#include "expr/expr.h"

struct expr_parser {
	const char *text;
	const char *at;
	struct arena *arena;
	bool is_condition;
	int depth;
	const char *failed_at; /* the furthest failure says the most */
	const char *expected;
	bool is_too_deep;
};

typedef struct expr *parse_function(struct expr_parser *parser);

struct expr *parser_expected(struct expr_parser *parser, const char *what);

/* These pass over spaces first. */
char parser_peek(struct expr_parser *parser);
bool parser_take(struct expr_parser *parser, const char *token);
const char *parser_name(struct expr_parser *parser);

/* Of the next token. */
unsigned parser_column(struct expr_parser *parser);

bool parser_is_name_byte(char c);
struct expr *parser_node(struct expr_parser *parser, struct expr expr);

/* One level further in, and then the `closing` bracket unless that is NULL. */
struct expr *parser_nested(struct expr_parser *parser, parse_function *parse, const char *closing);

/* False if the text is too long to be parsed. */
bool parser_begin(struct expr_parser *parser, struct error *err);

/* Fails unless there is an `expr`, and nothing after it. `ending` is what might have followed. */
bool parser_finish(struct expr_parser *parser, const struct expr *expr, const char *ending,
		   struct error *err);

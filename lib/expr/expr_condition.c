// SPDX-License-Identifier: GPL-2.0-or-later
/*
 *	condition  = all { "||" all }
 *	all        = test { "&&" test }
 *	test       = "!" test | "(" condition ")" | operand [ comparison operand ]
 *	operand    = literal | value | name "(" operand ")"
 */
#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "expr/expr_literal.h"
#include "expr/expr_value.h"

static struct expr *parse_operand(struct expr_parser *parser)
{
	char first = parser_peek(parser);

	if (first == '"' || first == '\'')
		return literal_parse_quoted(parser);
	if (literal_is_at_constant(parser))
		return literal_parse_number(parser);

	struct expr *value = value_parse(parser);

	if (!value || value->kind != EXPR_NAME)
		return value;
	if (text_in_list(value->text, "NULL nullptr nil"))
		return parser_node(parser, (struct expr){ .kind = EXPR_NIL });
	if (text_in_list(value->text, "false true"))
		return parser_node(
			parser,
			(struct expr){ EXPR_INTEGER, .integer = text_equal(value->text, "true") });

	/* Variants are capitalised, so f(x) stays a mistake at its parenthesis. */
	if (!isupper((unsigned char)*expr_last_name(value)) || !parser_take(parser, "("))
		return value;
	value->kind = EXPR_VARIANT;
	return (value->left = parser_nested(parser, parse_operand, ")")) ? value : NULL;
}

static struct expr *parse_comparison(struct expr_parser *parser)
{
	static const struct {
		const char *token;
		enum comparison comparison;
	} operators[] = {
		{ "==", COMPARE_EQUAL },      { "!=", COMPARE_UNEQUAL },
		{ "!~", COMPARE_DIFFERS },    { "<=", COMPARE_NOT_GREATER },
		{ ">=", COMPARE_NOT_LESS },   { "<", COMPARE_LESS },
		{ ">", COMPARE_GREATER },     { "~", COMPARE_MATCHES },
		{ "&", COMPARE_SHARES_BITS },
	};
	struct expr test = { EXPR_COMPARE, COMPARE_UNEQUAL, .column = parser_column(parser) };

	if (!(test.left = parse_operand(parser)))
		return NULL;
	parser_peek(parser);
	for (size_t i = 0; i < COUNT_OF(operators) && !text_starts(parser->at, "&&"); i++) {
		if (!parser_take(parser, operators[i].token))
			continue;
		test.comparison = operators[i].comparison;
		test.right = parse_operand(parser);
		return test.right ? parser_node(parser, test) : NULL;
	}
	test.right = parser_node(parser, (struct expr){ .kind = EXPR_NIL });
	return parser_node(parser, test);
}

static struct expr *parse_any(struct expr_parser *parser);

static struct expr *parse_test(struct expr_parser *parser)
{
	const char *start = parser->at;
	struct expr *inner;

	if (parser_take(parser, "!")) {
		inner = parser_nested(parser, parse_test, NULL);
		return inner ? parser_node(parser, (struct expr){ EXPR_NOT, .left = inner }) : NULL;
	}
	/* A parenthesis opens a condition, or else a value such as (*p).x. */
	if (parser_take(parser, "(") && (inner = parser_nested(parser, parse_any, ")")) &&
	    (!parser_peek(parser) || strchr(")|", *parser->at) || text_starts(parser->at, "&&")))
		return inner;
	parser->at = start;
	return parse_comparison(parser);
}

static struct expr *parse_chain(struct expr_parser *parser, parse_function *parse,
				const char *token, enum expr_kind kind)
{
	struct expr *left = parse(parser);

	while (left && parser_take(parser, token)) {
		struct expr *right = parse(parser);

		left = right ? parser_node(parser,
					   (struct expr){ kind, .left = left, .right = right })
			     : NULL;
	}
	return left;
}

static struct expr *parse_all(struct expr_parser *parser)
{
	return parse_chain(parser, parse_test, "&&", EXPR_AND);
}

static struct expr *parse_any(struct expr_parser *parser)
{
	return parse_chain(parser, parse_all, "||", EXPR_OR);
}

bool expr_parse_condition(const char *text, struct arena *arena, const struct expr **out,
			  struct error *err)
{
	struct expr_parser parser = { .text = text, .arena = arena, .is_condition = true };

	if (!parser_begin(&parser, err))
		return false;
	*out = parse_any(&parser);
	return parser_finish(&parser, *out, "an operator such as == or &&", err);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 *	value    = unary [ ":" type [ "[" sum "]" ] ]
 *	sum      = product { ( "+" | "-" ) product }
 *	product  = factor { ( "*" | "/" ) factor }
 *	factor   = number | value | "(" sum ")"
 *	unary    = "*" unary | "&" unary | "(" C type ")" ( unary | number ) | postfix
 *	postfix  = primary { "." name | "->" name | "[" number "]" }
 *	primary  = name | "len" "(" value ")" | "%" register | offset "(" unary ")" | "(" unary ")"
 */
#include "expr/expr_value.h"

#include <ctype.h>

#include "base/text.h"
#include "expr/expr_literal.h"

static parse_function parse_unary, parse_sum;

static struct expr *around(struct expr_parser *parser, struct expr outer, const struct expr *inner)
{
	outer.left = inner;
	return inner ? parser_node(parser, outer) : NULL;
}

static struct expr *parse_primary(struct expr_parser *parser)
{
	struct expr expr = { EXPR_NAME, .column = parser_column(parser) };

	if (parser_take(parser, "("))
		return parser_nested(parser, parse_unary, ")");
	if (literal_is_at_number(parser)) {
		const struct expr *offset = literal_parse_integer(parser);

		if (!offset)
			return NULL;
		if (!parser_take(parser, "("))
			return parser_expected(parser, "'(' after the offset");
		expr.kind = EXPR_LOAD;
		expr.integer = offset->integer;
		return around(parser, expr, parser_nested(parser, parse_unary, ")"));
	}
	if (parser_take(parser, "%"))
		expr.kind = EXPR_REGISTER;
	if (!(expr.text = parser_name(parser)))
		return parser_expected(parser,
				       expr.kind == EXPR_REGISTER ? "a register" : "a value");
	if (expr.kind != EXPR_NAME || !text_equal(expr.text, "len") || !parser_take(parser, "("))
		return parser_node(parser, expr);
	expr.kind = EXPR_LENGTH;
	return around(parser, expr, parser_nested(parser, value_parse, ")"));
}

static struct expr *parse_postfix(struct expr_parser *parser)
{
	struct expr *expr = parse_primary(parser);

	while (expr) {
		struct expr outer = { EXPR_MEMBER, .column = parser_column(parser) };

		if (parser_take(parser, ".") || parser_take(parser, "->")) {
			outer.column = parser_column(parser);
			if (!(outer.text = parser_name(parser)))
				return parser_expected(parser, "the name of a member");
		} else if (parser_take(parser, "[")) {
			const struct expr *index =
				parser_nested(parser, literal_parse_integer, "]");

			if (!index)
				return NULL;
			outer.kind = EXPR_INDEX;
			outer.integer = index->integer;
		} else {
			break;
		}
		expr = around(parser, outer, expr);
	}
	return expr;
}

/* What a pair of parentheses holds, as far as the spelling tells. */
enum enclosure {
	HOLDS_NO_TYPE,
	HOLDS_NAME,
	HOLDS_TYPE_OR_VALUE,
	HOLDS_TYPE,
};

/* `text` follows the opening parenthesis, and `*end` will be the closing one. */
static enum enclosure scan_enclosure(const char *text, const char **end)
{
	enum enclosure holds = HOLDS_NAME;
	int parentheses = 0, angles = 0;
	char last = '\0';

	for (*end = text; **end != ')' || parentheses; ++*end) {
		char c = **end;

		parentheses += (c == '(') - (c == ')');
		angles += (c == '<') - (c == '>');
		if (!c || strchr("\"'", c) || angles < 0 ||
		    (!angles && !parser_is_name_byte(c) && !strchr(" :.*[]()>,/", c)))
			return HOLDS_NO_TYPE;
		if (!last && (c == '(' || isdigit((unsigned char)c)))
			return HOLDS_NO_TYPE;
		if (!parentheses && parser_is_name_byte(c) && parser_is_name_byte(last) &&
		    (*end)[-1] == ' ')
			holds = HOLDS_TYPE;
		else if (holds == HOLDS_NAME && !parser_is_name_byte(c) && !strchr(" :", c))
			holds = HOLDS_TYPE_OR_VALUE;
		if (c != ' ')
			last = c;
	}
	return angles || !last ? HOLDS_NO_TYPE : last == '*' ? HOLDS_TYPE : holds;
}

/*
 * No type is known yet, so what follows has to tell. (T)*p is a cast, since nobody would enclose
 * one name to multiply it; in a condition, (flags)&4 is a test.
 */
static bool is_at_cast(const struct expr_parser *parser, const char **end)
{
	enum enclosure holds =
		*parser->at == '(' ? scan_enclosure(parser->at + 1, end) : HOLDS_NO_TYPE;

	if (holds == HOLDS_NO_TYPE || holds == HOLDS_TYPE)
		return holds == HOLDS_TYPE;

	struct expr_parser after = *parser;

	after.at = *end + 1;

	char next = parser_peek(&after);

	if (parser_is_name_byte(next) || next == '(' || next == '%' || literal_is_at_offset(&after))
		return true;
	return holds == HOLDS_NAME && (next == '*' || (next == '&' && !parser->is_condition));
}

static struct expr *parse_unary(struct expr_parser *parser)
{
	struct expr outer = { EXPR_CAST, .column = parser_column(parser) };
	const char *end = NULL;

	if (is_at_cast(parser, &end)) {
		outer.text = arena_copy(parser->arena, parser->at + 1, end - parser->at - 1);
		parser->at = end + 1;
		if (literal_is_at_constant(parser))
			return around(parser, outer, literal_parse_integer(parser));
	} else if (parser_take(parser, "*")) {
		outer.kind = EXPR_DEREFERENCE;
	} else if (parser_take(parser, "&")) {
		outer.kind = EXPR_ADDRESS;
	} else {
		return parse_postfix(parser);
	}
	return around(parser, outer, parser_nested(parser, parse_unary, NULL));
}

static struct expr *parse_factor(struct expr_parser *parser)
{
	char first = parser_peek(parser);
	const char *start = parser->at;

	if (!first || first == ']' || literal_is_at_constant(parser))
		return literal_parse_integer(parser);

	struct expr *value = value_parse(parser);

	if (value || first != '(')
		return value;
	parser->at = start + 1;
	return parser_nested(parser, parse_sum, ")");
}

static struct expr *parse_terms(struct expr_parser *parser, parse_function *parse,
				const char *operators)
{
	struct expr *left = parse(parser);
	int depth = parser->depth;

	while (left && parser_peek(parser) && strchr(operators, *parser->at)) {
		struct expr both = { EXPR_ARITHMETIC, .column = parser_column(parser) };

		both.integer = (unsigned char)*parser->at++;
		both.right = parser_nested(parser, parse, NULL);
		left = both.right ? around(parser, both, left) : NULL;
		/* Each operator makes the tree one level deeper. */
		parser->depth++;
	}
	parser->depth = depth;
	return left;
}

static struct expr *parse_product(struct expr_parser *parser)
{
	return parse_terms(parser, parse_factor, "*/");
}

static struct expr *parse_sum(struct expr_parser *parser)
{
	return parse_terms(parser, parse_product, "+-");
}

static struct expr *parse_type(struct expr_parser *parser, struct expr *value)
{
	if (!value || !parser_take(parser, ":"))
		return value;

	struct expr typed = { EXPR_TYPED, .column = parser_column(parser) };

	if (!(typed.text = parser_name(parser)))
		return parser_expected(parser, "a type");
	if (!parser_take(parser, "["))
		return around(parser, typed, value);

	const char *start = parser->at;
	const struct expr *count = parser_nested(parser, parse_sum, "]");

	if (!count)
		return NULL;
	if (count->kind != EXPR_INTEGER) {
		typed.right = count;
	} else if (count->integer >= 1 && count->integer <= UINT16_MAX) {
		typed.integer = count->integer;
	} else {
		parser->failed_at = parser->at = start;
		parser->expected = "a count from 1 to 65535";
		return NULL;
	}
	return around(parser, typed, value);
}

struct expr *value_parse(struct expr_parser *parser)
{
	return parse_type(parser, parse_unary(parser));
}

bool expr_parse_value(const char *text, struct arena *arena, const char **name,
		      const struct expr **out, struct error *err)
{
	struct expr_parser parser = { .text = text, .arena = arena };

	if (!parser_begin(&parser, err))
		return false;
	*name = parser_name(&parser);
	if (!*name || !parser_take(&parser, "=")) {
		*name = NULL;
		parser.at = text;
	}
	parser_peek(&parser);

	const char *start = parser.at;
	struct expr *value = parse_unary(&parser);
	size_t length = parser.at - start;

	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	*name = *name ?: arena_copy(arena, start, length);
	*out = parse_type(&parser, value);
	return parser_finish(&parser, *out, "the end", err);
}

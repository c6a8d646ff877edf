// SPDX-License-Identifier: GPL-2.0-or-later
#include "expr/expr_parser.h"

#include <ctype.h>

#include "base/text.h"

enum {
	MAX_LENGTH = 2048, /* which also bounds the depth of the recursion */
	MAX_DEPTH = 32,
};

struct expr *parser_expected(struct expr_parser *parser, const char *what)
{
	if (!parser->expected || parser->at > parser->failed_at) {
		parser->failed_at = parser->at;
		parser->expected = what;
	}
	return NULL;
}

char parser_peek(struct expr_parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

bool parser_take(struct expr_parser *parser, const char *token)
{
	parser_peek(parser);
	if (!text_starts(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

struct expr *parser_node(struct expr_parser *parser, struct expr expr)
{
	return memcpy(arena_alloc(parser->arena, sizeof(expr)), &expr, sizeof(expr));
}

bool parser_is_name_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 0x7f;
}

const char *parser_name(struct expr_parser *parser)
{
	char first = parser_peek(parser);
	const char *start = parser->at;

	if (!parser_is_name_byte(first) || isdigit((unsigned char)first))
		return NULL;
	while (parser_is_name_byte(*parser->at) || text_starts(parser->at, "::"))
		parser->at += *parser->at == ':' ? 2 : 1;
	return arena_copy(parser->arena, start, parser->at - start);
}

unsigned parser_column(struct expr_parser *parser)
{
	parser_peek(parser);
	return parser->at - parser->text + 1;
}

struct expr *parser_nested(struct expr_parser *parser, parse_function *parse, const char *closing)
{
	parser->is_too_deep |= parser->depth >= MAX_DEPTH;
	if (parser->is_too_deep)
		return NULL;
	parser->depth++;

	struct expr *inner = parse(parser);

	parser->depth--;
	if (inner && closing && !parser_take(parser, closing))
		return parser_expected(parser, *closing == ')' ? "')'" : "']'");
	return inner;
}

bool parser_begin(struct expr_parser *parser, struct error *err)
{
	parser->at = parser->text;
	return strlen(parser->text) <= MAX_LENGTH ||
	       fail(err, "it is longer than %d bytes", MAX_LENGTH);
}

bool parser_finish(struct expr_parser *parser, const struct expr *expr, const char *ending,
		   struct error *err)
{
	if (parser->is_too_deep)
		return fail(err, "it is nested more than %d deep", MAX_DEPTH);
	if (expr && !parser_peek(parser))
		return true;
	if (expr)
		parser_expected(parser, ending);
	return fail(err, "expected %s at column %td", parser->expected,
		    parser->failed_at - parser->text + 1);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 *	condition  = all { "||" all }
 *	all        = test { "&&" test }
 *	test       = "!" test | "(" condition ")" | operand [ comparison operand ]
 *	operand    = literal | unary [ ":" type [ "[" ( number | operand ) "]" ] ]
 *	unary      = "*" unary | "&" unary | primary { "." name | "->" name | "[" number "]" }
 *	primary    = name | "%" register | offset "(" unary ")" | "(" unary ")"
 */
#include "expr/expr.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

enum {
	MAX_LENGTH = 2048, /* which also bounds the depth of the recursion */
	MAX_DEPTH = 32,
};

struct parser {
	const char *text;
	const char *at;
	struct arena *arena;
	int depth;
	const char *failed_at; /* the furthest failure says the most */
	const char *expected;
	bool is_too_deep;
};

static struct expr *expected(struct parser *parser, const char *what)
{
	if (!parser->expected || parser->at > parser->failed_at) {
		parser->failed_at = parser->at;
		parser->expected = what;
	}
	return NULL;
}

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool take(struct parser *parser, const char *token)
{
	peek(parser);
	if (!text_starts(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static struct expr *node(struct parser *parser, struct expr expr)
{
	return memcpy(arena_alloc(parser->arena, sizeof(expr)), &expr, sizeof(expr));
}

static bool is_name_byte(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 0x7f;
}

static const char *parse_name(struct parser *parser)
{
	char first = peek(parser);
	const char *start = parser->at;

	if (!is_name_byte(first) || isdigit((unsigned char)first))
		return NULL;
	while (is_name_byte(*parser->at) || text_starts(parser->at, "::"))
		parser->at += *parser->at == ':' ? 2 : 1;
	return arena_copy(parser->arena, start, parser->at - start);
}

static bool is_at_number(struct parser *parser)
{
	char first = peek(parser);

	return isdigit((unsigned char)parser->at[first == '-' || first == '+']);
}

static struct expr *parse_number(struct parser *parser)
{
	static const char suffixes[] = "KMG";
	char *end, *real_end;

	if (!is_at_number(parser))
		return expected(parser, "a number");

	bool is_negative = *parser->at == '-';
	double real = strtod(parser->at, &real_end);

	errno = 0;

	__int128 integer = strtoull(parser->at + is_negative, &end, 0);
	const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;

	if (real_end > end && strchr(".eE", *end)) {
		parser->at = real_end;
		return node(parser, (struct expr){ EXPR_REAL, .real = real });
	}
	if (errno)
		return expected(parser, "a number of 64 bits at most");
	if (suffix)
		integer <<= 10 * (suffix - suffixes + 1);
	parser->at = end + (suffix != NULL);
	if (is_name_byte(*parser->at))
		return expected(parser, "the end of the number");
	return node(parser,
		    (struct expr){ EXPR_INTEGER, .integer = is_negative ? -integer : integer });
}

/* An escape that is not known keeps its backslash, for the glob to see. */
static char parse_character(struct parser *parser)
{
	static const char letters[] = "ntre0\\\"'", meanings[] = "\n\t\r\033\0\\\"'";
	const char *at = parser->at++;

	if (*at != '\\' || !at[1])
		return *at;
	if (at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3])) {
		parser->at += 3;
		return (char)strtol((char[]){ at[2], at[3], '\0' }, NULL, 16);
	}

	const char *letter = strchr(letters, at[1]);

	parser->at += letter != NULL;
	return letter ? meanings[letter - letters] : '\\';
}

/* \u{e9}, as a wide character is shown. Returns how many bytes of UTF-8 it gave, or 0. */
static size_t parse_code_point(struct parser *parser, char *out)
{
	if (!text_starts(parser->at, "\\u{") || !isxdigit((unsigned char)parser->at[3]))
		return 0;

	char *end;
	unsigned long code = strtoul(parser->at + 3, &end, 16);

	if (*end != '}' || code > LAST_CODE_POINT)
		return 0;
	parser->at = end + 1;
	return utf8_encode(code, out);
}

static struct expr *parse_quoted(struct parser *parser)
{
	char quote = *parser->at++, *bytes = arena_alloc(parser->arena, strlen(parser->at) + 1);
	size_t length = 0;

	while (*parser->at && *parser->at != quote) {
		size_t added = parse_code_point(parser, bytes + length);

		if (!added)
			bytes[length] = parse_character(parser);
		length += added ?: 1;
	}
	if (!*parser->at)
		return expected(parser, "a closing quote");
	parser->at++;

	uint32_t code = (uint8_t)*bytes;

	if (quote == '\'' && length &&
	    (length == 1 || utf8_decode((const uint8_t *)bytes, length, &code) == length))
		return node(parser, (struct expr){ EXPR_INTEGER, .text = bytes, .integer = code });
	return node(parser, (struct expr){ EXPR_STRING, .text = bytes, .integer = length });
}

typedef struct expr *parse_function(struct parser *parser);

static struct expr *parse_nested(struct parser *parser, parse_function *parse, const char *closing)
{
	parser->is_too_deep |= parser->depth == MAX_DEPTH;
	if (parser->is_too_deep)
		return NULL;
	parser->depth++;

	struct expr *inner = parse(parser);

	parser->depth--;
	if (inner && closing && !take(parser, closing))
		return expected(parser, *closing == ')' ? "')'" : "']'");
	return inner;
}

static struct expr *parse_integer(struct parser *parser)
{
	const char *start = parser->at;
	struct expr *number = parse_number(parser);

	if (!number || number->kind == EXPR_INTEGER)
		return number;
	parser->at = start;
	return expected(parser, "a whole number");
}

static struct expr *parse_unary(struct parser *parser);

static struct expr *parse_primary(struct parser *parser)
{
	struct expr *expr;

	if (take(parser, "("))
		return parse_nested(parser, parse_unary, ")");
	if (is_at_number(parser)) {
		if (!(expr = parse_integer(parser)))
			return NULL;
		if (!take(parser, "("))
			return expected(parser, "'(' after the offset");
		expr->kind = EXPR_LOAD;
		return (expr->left = parse_nested(parser, parse_unary, ")")) ? expr : NULL;
	}

	bool is_register = take(parser, "%");
	const char *name = parse_name(parser);

	if (!name)
		return expected(parser, is_register ? "a register" : "a value");
	return node(parser, (struct expr){ is_register ? EXPR_REGISTER : EXPR_NAME, .text = name });
}

static struct expr *parse_postfix(struct parser *parser)
{
	struct expr *expr = parse_primary(parser), *index;

	while (expr) {
		if (take(parser, ".") || take(parser, "->")) {
			const char *name = parse_name(parser);

			if (!name)
				return expected(parser, "the name of a member");
			expr = node(parser,
				    (struct expr){ EXPR_MEMBER, .left = expr, .text = name });
		} else if (take(parser, "[")) {
			if (!(index = parse_nested(parser, parse_integer, "]")))
				return NULL;
			expr = node(parser, (struct expr){ EXPR_INDEX, .left = expr,
							   .integer = index->integer });
		} else {
			break;
		}
	}
	return expr;
}

static struct expr *parse_unary(struct parser *parser)
{
	char prefix = peek(parser);

	if (prefix != '*' && prefix != '&')
		return parse_postfix(parser);
	parser->at++;

	struct expr *inner = parse_nested(parser, parse_unary, NULL);

	if (!inner)
		return NULL;
	return node(parser, (struct expr){ prefix == '*' ? EXPR_DEREFERENCE : EXPR_ADDRESS,
					   .left = inner });
}

static struct expr *parse_cast(struct parser *parser, struct expr *value);

static struct expr *parse_typed(struct parser *parser)
{
	return parse_cast(parser, parse_unary(parser));
}

/* As opposed to the offset of a load. */
static bool is_at_literal(struct parser *parser)
{
	struct parser trial = *parser;

	return is_at_number(parser) && (!parse_number(&trial) || peek(&trial) != '(');
}

static struct expr *parse_cast(struct parser *parser, struct expr *value)
{
	if (!value || !take(parser, ":"))
		return value;

	struct expr *cast =
		node(parser, (struct expr){ EXPR_CAST, .left = value, .text = parse_name(parser) });

	if (!cast->text)
		return expected(parser, "a type");
	if (!take(parser, "["))
		return cast;

	const char *start = parser->at;

	if (peek(parser) && *parser->at != ']' && !is_at_literal(parser))
		return (cast->right = parse_nested(parser, parse_typed, "]")) ? cast : NULL;

	const struct expr *count = parse_nested(parser, parse_integer, "]");

	if (count && (count->integer < 1 || count->integer > UINT16_MAX)) {
		parser->at = start;
		return expected(parser, "a count from 1 to 65535");
	}
	cast->integer = count ? count->integer : 0;
	return count ? cast : NULL;
}

static struct expr *parse_operand(struct parser *parser)
{
	char first = peek(parser);
	const char *start = parser->at;

	if (first == '"' || first == '\'')
		return parse_quoted(parser);
	if (is_at_number(parser)) {
		struct expr *number = parse_number(parser);

		if (!number || peek(parser) != '(')
			return number;
		parser->at = start;
	}

	struct expr *value = parse_unary(parser);

	if (value && value->kind == EXPR_NAME &&
	    text_in_list(value->text, "NULL nullptr nil false true"))
		return node(parser, (struct expr){ EXPR_INTEGER,
						   .integer = text_equal(value->text, "true") });
	return parse_cast(parser, value);
}

static struct expr *parse_comparison(struct parser *parser)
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
	struct expr test = { EXPR_COMPARE, COMPARE_UNEQUAL, .left = parse_operand(parser) };

	if (!test.left)
		return NULL;
	peek(parser);
	for (size_t i = 0; i < COUNT_OF(operators) && !text_starts(parser->at, "&&"); i++) {
		if (!take(parser, operators[i].token))
			continue;
		test.comparison = operators[i].comparison;
		test.right = parse_operand(parser);
		return test.right ? node(parser, test) : NULL;
	}
	test.right = node(parser, (struct expr){ .kind = EXPR_INTEGER });
	return node(parser, test);
}

static struct expr *parse_any(struct parser *parser);

static struct expr *parse_test(struct parser *parser)
{
	const char *start = parser->at;
	struct expr *inner;

	if (take(parser, "!")) {
		inner = parse_nested(parser, parse_test, NULL);
		return inner ? node(parser, (struct expr){ EXPR_NOT, .left = inner }) : NULL;
	}
	/* A parenthesis opens a condition, or else a value such as (*p).x. */
	if (take(parser, "(") && (inner = parse_nested(parser, parse_any, ")")) &&
	    (!peek(parser) || strchr(")|", *parser->at) || text_starts(parser->at, "&&")))
		return inner;
	parser->at = start;
	return parse_comparison(parser);
}

static struct expr *parse_chain(struct parser *parser, parse_function *parse, const char *token,
				enum expr_kind kind)
{
	struct expr *left = parse(parser);

	while (left && take(parser, token)) {
		struct expr *right = parse(parser);

		left = right ? node(parser, (struct expr){ kind, .left = left, .right = right })
			     : NULL;
	}
	return left;
}

static struct expr *parse_all(struct parser *parser)
{
	return parse_chain(parser, parse_test, "&&", EXPR_AND);
}

static struct expr *parse_any(struct parser *parser)
{
	return parse_chain(parser, parse_all, "||", EXPR_OR);
}

static bool finish(struct parser *parser, const struct expr *expr, const char *ending,
		   struct error *err)
{
	if (parser->is_too_deep)
		return fail(err, "it is nested more than %d deep", MAX_DEPTH);
	if (expr && !peek(parser))
		return true;
	if (expr)
		expected(parser, ending);
	return fail(err, "expected %s at column %td", parser->expected,
		    parser->failed_at - parser->text + 1);
}

static bool check_length(const char *text, struct error *err)
{
	return strlen(text) <= MAX_LENGTH || fail(err, "it is longer than %d bytes", MAX_LENGTH);
}

bool expr_parse_value(const char *text, struct arena *arena, const char **name,
		      const struct expr **out, struct error *err)
{
	struct parser parser = { .text = text, .at = text, .arena = arena };

	if (!check_length(text, err))
		return false;
	*name = parse_name(&parser);
	if (!*name || !take(&parser, "=")) {
		*name = NULL;
		parser.at = text;
	}
	peek(&parser);

	const char *start = parser.at;
	struct expr *value = parse_unary(&parser);
	size_t length = parser.at - start;

	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	*name = *name ?: arena_copy(arena, start, length);
	*out = parse_cast(&parser, value);
	return finish(&parser, *out, "the end", err);
}

bool expr_parse_condition(const char *text, struct arena *arena, const struct expr **out,
			  struct error *err)
{
	struct parser parser = { .text = text, .at = text, .arena = arena };

	if (!check_length(text, err))
		return false;
	*out = parse_any(&parser);
	return finish(&parser, *out, "an operator such as == or &&", err);
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	return a->kind == b->kind && a->integer == b->integer &&
	       text_equal(a->text ?: "", b->text ?: "") && expr_equal(a->left, b->left) &&
	       expr_equal(a->right, b->right);
}

bool expr_mentions(const struct expr *expr, const char *name)
{
	if (!expr)
		return false;
	if (expr->kind == EXPR_NAME)
		return text_equal(expr->text, name);
	return expr_mentions(expr->left, name) || expr_mentions(expr->right, name);
}

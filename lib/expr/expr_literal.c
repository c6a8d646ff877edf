// SPDX-License-Identifier: GPL-2.0-or-later
#include "expr/expr_literal.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/time_units.h"
#include "base/utf8.h"

bool literal_is_at_number(struct expr_parser *parser)
{
	char first = parser_peek(parser);

	return isdigit((unsigned char)parser->at[first == '-' || first == '+']);
}

/* 1.5s or 1h30m. Returns where it ends, which is `text` if it is no time. */
static const char *read_time(const char *text, long double *ns)
{
	const char *at = text + (*text == '-' || *text == '+');

	for (*ns = 0; isdigit((unsigned char)*at);) {
		char *unit;
		long double number = strtold(at, &unit);
		size_t length;
		uint64_t unit_ns = time_unit_ns(unit, &length);

		if (!unit_ns || unit != at + strspn(at, "0123456789."))
			return text;
		*ns += (*text == '-' ? -number : number) * unit_ns;
		at = unit + length;
	}
	return parser_is_name_byte(*at) ? text : at;
}

static struct expr *parse_plain_number(struct expr_parser *parser)
{
	static const char suffixes[] = "KMG";
	char *end, *real_end;

	bool is_negative = *parser->at == '-';
	double real = strtod(parser->at, &real_end);

	errno = 0;

	__int128 integer = strtoull(parser->at + is_negative, &end, 0);
	const char *suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;

	if (real_end > end && strchr(".eE", *end)) {
		parser->at = real_end;
		return parser_node(parser, (struct expr){ EXPR_REAL, .real = real });
	}
	if (errno)
		return parser_expected(parser, "a number of 64 bits at most");
	if (suffix)
		integer <<= 10 * (suffix - suffixes + 1);
	parser->at = end + (suffix != NULL);
	if (parser_is_name_byte(*parser->at))
		return parser_expected(parser, "the end of the number");
	return parser_node(
		parser, (struct expr){ EXPR_INTEGER, .integer = is_negative ? -integer : integer });
}

/* 2m is 2M, unless it turns out to be compared with a time. */
struct expr *literal_parse_number(struct expr_parser *parser)
{
	if (!literal_is_at_number(parser))
		return parser_expected(parser, "a number");

	long double ns;
	const char *start = parser->at, *end = read_time(start, &ns);
	bool is_ambiguous =
		end > start && end[-1] == 'm' && start + strspn(start, "+-0123456789") == end - 1;

	if (end == start || is_ambiguous) {
		struct expr *number = parse_plain_number(parser);

		if (number && is_ambiguous)
			number->real = (double)ns;
		return number;
	}
	if (ns > INT64_MAX || ns < INT64_MIN)
		return parser_expected(parser, "a time of 292 years at most");
	parser->at = end;
	return parser_node(
		parser,
		(struct expr){ EXPR_TIME, .integer = (__int128)(ns + (ns < 0 ? -0.5 : 0.5)) });
}

bool literal_is_at_offset(struct expr_parser *parser)
{
	struct expr_parser trial = *parser;

	return literal_parse_number(&trial) && parser_peek(&trial) == '(';
}

bool literal_is_at_constant(struct expr_parser *parser)
{
	return literal_is_at_number(parser) && !literal_is_at_offset(parser);
}

struct expr *literal_parse_integer(struct expr_parser *parser)
{
	const char *start = parser->at;
	struct expr *number = literal_parse_number(parser);

	if (!number || number->kind == EXPR_INTEGER)
		return number;
	parser->at = start;
	return parser_expected(parser, "a whole number");
}

/* An escape that is not known keeps its backslash, for the glob to see. */
static char parse_character(struct expr_parser *parser)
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
static size_t parse_code_point(struct expr_parser *parser, char *out)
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

struct expr *literal_parse_quoted(struct expr_parser *parser)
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
		return parser_expected(parser, "a closing quote");
	parser->at++;

	uint32_t code = (uint8_t)*bytes;

	if (quote == '\'' && length &&
	    (length == 1 || utf8_decode((const uint8_t *)bytes, length, &code) == length))
		return parser_node(parser,
				   (struct expr){ EXPR_INTEGER, .text = bytes, .integer = code });
	return parser_node(parser, (struct expr){ EXPR_STRING, .text = bytes, .integer = length });
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_parser.h"

#include <sys/param.h>

#include "base/text.h"

const struct type c_unknown_type = { .kind = TYPE_UNKNOWN };

void c_error_at(struct c_parser *parser, size_t offset, const char *format, ...)
{
	size_t line = 1, column = parser->first_column;
	va_list args;

	va_start(args, format);

	AUTO(free) char *message = string_format_list(format, args);

	va_end(args);
	for (const char *at = parser->text; at < parser->text + offset; at++) {
		line += *at == '\n';
		column = *at == '\n' ? 1 : column + 1;
	}

	/* The remedy comes last. */
	const char *remedy = text_ends(message, ")") ? strstr(message, " (") : NULL;
	int length = (int)(remedy ? (size_t)(remedy - message) : strlen(message));

	if (strchr(parser->text, '\n'))
		error_set(parser->err, 0, "%.*s at line %zu, column %zu%s", length, message, line,
			  column, message + length);
	else
		error_set(parser->err, 0, "%.*s at column %zu%s", length, message, column,
			  message + length);
}

bool c_token_is(const struct c_token *token, const char *words)
{
	return (token->kind == C_TOKEN_NAME || token->kind == C_TOKEN_PUNCTUATOR) &&
	       text_in_list(token->symbol->text, words);
}

bool c_accept(struct c_parser *parser, const char *words)
{
	bool is_next = c_token_is(parser->next, words);

	parser->next += is_next;
	return is_next;
}

bool c_expect(struct c_parser *parser, const char *word)
{
	return c_accept(parser, word) || c_fail(parser, "expected '%s'", word);
}

bool c_skip_group(struct c_parser *parser)
{
	const struct c_token *opening = parser->next;
	size_t open = 0;

	do {
		if (parser->next->kind == C_TOKEN_END)
			return c_fail_at(parser, opening->offset, "nothing closes the '%s'",
					 opening->symbol->text);
		open += c_token_is(parser->next, "( [ {") - c_token_is(parser->next, ") ] }");
		parser->next++;
	} while (open);
	return true;
}

bool c_skip_assertion(struct c_parser *parser)
{
	c_accept(parser, "__extension__");
	if (!c_accept(parser, "_Static_assert static_assert"))
		return true;
	return c_token_is(parser->next, "(") ? c_skip_group(parser) : c_expect(parser, "(");
}

bool c_enter(struct c_parser *parser)
{
	return ++parser->depth <= MAX_C_DEPTH || c_fail(parser, "it nests too deeply");
}

struct type *c_keep_type(struct c_parser *parser, struct type type)
{
	return memcpy(arena_alloc(parser->arena, sizeof(type)), &type, sizeof(type));
}

const char *c_keep_name(struct c_parser *parser, const struct c_token *token)
{
	return token ? arena_copy(parser->arena, token->symbol->text, strlen(token->symbol->text))
		     : NULL;
}

bool c_nest(struct c_parser *parser, const struct type *whole, const struct type *part)
{
	struct map *depths = &parser->declarations->depths;
	uintptr_t depth = MAX((uintptr_t)map_get(depths, (uintptr_t)whole),
			      (uintptr_t)map_get(depths, (uintptr_t)part) + 1);

	map_put(depths, (uintptr_t)whole, (void *)depth);
	return depth <= MAX_C_DEPTH || c_fail(parser, "it nests too deeply");
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* typeof(...), _Atomic(...) and _BitInt(...). The type of most expressions is left unknown. */
#include "values/c_parser.h"
#include "values/c_standard.h"

#define TYPEOF "typeof __typeof __typeof__ typeof_unqual __typeof_unqual __typeof_unqual__"

bool c_is_type_operator(const struct c_token *token)
{
	return c_token_is(token, TYPEOF " _Atomic _BitInt") && c_token_is(token + 1, "(");
}

/* In a list of parameters, the name of a function may be that of an earlier parameter. */
static const struct type *type_of_word(const struct c_token *word, bool is_parameter)
{
	if (c_token_is(word, "nullptr"))
		return c_standard_type("nullptr_t");
	return word->symbol->function && !is_parameter ? &word->symbol->function->type
						       : &c_unknown_type;
}

bool c_parse_type_operator(struct c_parser *parser, struct c_declarator *out)
{
	const struct c_token *keyword = parser->next++, *operand = keyword + 2;

	out->is_atomic |= c_token_is(keyword, "_Atomic");
	if (!c_token_is(keyword, "_BitInt") && c_starts_type(parser, operand)) {
		parser->next = operand;
		return c_enter(parser) && c_leave(parser, c_parse_type_name(parser, &out->type)) &&
		       c_expect(parser, ")");
	}
	if (!c_skip_group(parser))
		return false;
	out->type = parser->next == operand + 2 ? type_of_word(operand, out->is_parameter)
						: &c_unknown_type;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Integer constant expressions, with C's conversions: sizes of arrays, and enumerators. */
#include <errno.h>
#include <sys/param.h>

#include "base/text.h"
#include "values/c_constants.h"
#include "values/c_parser.h"

/* By precedence, the loosest first. */
static const char *const levels[] = { "||",    "&&",	    "|",     "^",   "&",
				      "== !=", "< <= > >=", "<< >>", "+ -", "* / %" };

/* Converted to that type, and promoted. */
static struct c_number convert(unsigned __int128 bits, unsigned size, bool is_signed)
{
	unsigned unused = 128 - 8 * size;

	bits <<= unused;
	return (struct c_number){ is_signed ? (__int128)bits >> unused : (__int128)(bits >> unused),
				  MAX(size, sizeof(int)), is_signed || size < sizeof(int) };
}

static struct c_number int_of(int value)
{
	return (struct c_number){ value, sizeof(int), true };
}

static void balance(struct c_number *a, struct c_number *b)
{
	unsigned size = MAX(a->size, b->size);
	bool is_signed = (a->is_signed || a->size < size) && (b->is_signed || b->size < size);

	*a = convert(a->value, size, is_signed);
	*b = convert(b->value, size, is_signed);
}

bool c_find_constant(const struct c_symbol *symbol, struct c_number *out)
{
	int standard;

	*out = symbol->enumerator;
	if (!out->size && c_constants_find(symbol->text, &standard))
		*out = int_of(standard);
	return out->size;
}

static bool parse_number(struct c_parser *parser, struct c_number *out)
{
	const char *text = parser->next->symbol->text;
	bool is_binary = strncasecmp(text, "0b", 2) == 0;
	char *suffix;

	errno = 0;

	uint64_t value = strtoull(text + 2 * is_binary, &suffix, is_binary ? 2 : 0);
	bool is_unsigned = strpbrk(suffix, "uU"), may_be_unsigned = is_unsigned || *text == '0';
	bool is_long = strpbrk(suffix, "lL") || value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);

	if (errno || suffix[strspn(suffix, "uUlL")])
		return c_fail(parser, errno ? "the number is too large" : "expected an integer");
	*out = convert(value, is_long ? sizeof(long) : sizeof(int),
		       !is_unsigned && value <= (is_long ? INT64_MAX : INT32_MAX));
	parser->next++;
	return true;
}

static bool parse_character(struct c_parser *parser, struct c_number *out)
{
	static const char letters[] = "abfnrtv\\'\"", codes[] = "\a\b\f\n\r\t\v\\'\"";
	char *at = (char *)parser->next->symbol->text + 1, code = *at++;

	if (code == '\\' && strchr(letters, *at))
		code = codes[strchr(letters, *at++) - letters];
	else if (code == '\\')
		code = (char)strtoul(at + (*at == 'x'), &at, *at == 'x' ? 16 : 8);
	if (!text_equal(at, "'"))
		return c_fail(parser, "expected one character");
	*out = int_of(code);
	parser->next++;
	return true;
}

static bool parse_sizeof(struct c_parser *parser, struct c_number *out)
{
	const struct c_token *keyword = parser->next - 1;
	const struct type *type;

	if (!c_expect(parser, "(") || !c_parse_type_name(parser, &type))
		return false;
	if (!type->alignment)
		return c_fail_at(parser, keyword->offset, "the size of the type is not known");
	*out = convert(c_token_is(keyword, "sizeof") ? type->size : type->alignment, sizeof(size_t),
		       false);
	return c_expect(parser, ")");
}

static bool parse_unary(struct c_parser *parser, struct c_number *out);

static bool parse_cast(struct c_parser *parser, struct c_number *out)
{
	size_t offset = parser->next->offset;
	const struct type *type;

	if (!c_parse_type_name(parser, &type) || !c_expect(parser, ")") ||
	    !parse_unary(parser, out))
		return false;
	if (!type_is_scalar(type) || type->kind == TYPE_FLOAT || type->size > sizeof(long))
		return c_fail_at(parser, offset, "expected an integer type");
	*out = type->kind == TYPE_BOOL ? int_of(out->value != 0)
				       : convert(out->value, type->size, type->is_signed);
	return true;
}

static bool parse_primary(struct c_parser *parser, struct c_number *out)
{
	const struct c_token *token = parser->next;

	if (token->kind == C_TOKEN_NUMBER)
		return parse_number(parser, out);
	if (token->kind == C_TOKEN_CHARACTER)
		return parse_character(parser, out);
	if (!token->symbol->enumerator.size && c_accept(parser, "true false")) {
		*out = int_of(c_token_is(token, "true"));
		return true;
	}
	if (c_accept(parser, "sizeof _Alignof alignof __alignof __alignof__"))
		return parse_sizeof(parser, out);
	if (c_accept(parser, "("))
		return c_starts_type(parser, parser->next)
			       ? parse_cast(parser, out)
			       : c_parse_constant(parser, out) && c_expect(parser, ")");
	if (token->kind != C_TOKEN_NAME)
		return c_fail(parser, "expected a constant");
	if (!c_find_constant(token->symbol, out))
		return c_fail(parser, "there is no constant '%.60s'%s", token->symbol->text,
			      parser->has_directives ? USE_CPP : "");
	parser->next++;
	return true;
}

static bool parse_unary(struct c_parser *parser, struct c_number *out)
{
	char sign = *parser->next->symbol->text;

	if (!c_enter(parser))
		return false;
	if (!c_accept(parser, "+ - ~ !"))
		return c_leave(parser, parse_primary(parser, out));
	if (!c_leave(parser, parse_unary(parser, out)))
		return false;
	if (sign == '!')
		*out = int_of(!out->value);
	else if (sign != '+')
		*out = convert(sign == '-' ? -out->value : ~out->value, out->size, out->is_signed);
	return true;
}

static unsigned __int128 compute(char sign, __int128 a, __int128 b)
{
	switch (sign) {
	case '|':
		return a | b;
	case '^':
		return a ^ b;
	case '&':
		return a & b;
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return (unsigned __int128)a * b;
	case '/':
		return a / b;
	case '%':
		return a % b;
	case '<':
		return (unsigned __int128)a << b;
	default:
		return a >> b;
	}
}

static bool apply(struct c_parser *parser, const struct c_token *token, struct c_number *a,
		  struct c_number b)
{
	bool is_shift = c_token_is(token, "<< >>");

	if (!is_shift)
		balance(a, &b);
	if (is_shift ? b.value < 0 || b.value >= 8 * a->size : c_token_is(token, "/ %") && !b.value)
		return c_fail_at(parser, token->offset, "the result is undefined");
	if (c_token_is(token, "|| &&"))
		*a = int_of(c_token_is(token, "||") ? a->value || b.value : a->value && b.value);
	else if (c_token_is(token, "== != < <= > >="))
		*a = int_of(c_token_is(token, a->value < b.value   ? "< <= !="
					      : a->value > b.value ? "> >= !="
								   : "== <= >="));
	else
		*a = convert(compute(*token->symbol->text, a->value, b.value), a->size,
			     a->is_signed);
	return true;
}

static bool parse_binary(struct c_parser *parser, size_t level, struct c_number *out)
{
	if (level == COUNT_OF(levels))
		return parse_unary(parser, out);
	if (!parse_binary(parser, level + 1, out))
		return false;
	for (const struct c_token *token; token = parser->next, c_accept(parser, levels[level]);) {
		struct c_number right;

		if (!parse_binary(parser, level + 1, &right) || !apply(parser, token, out, right))
			return false;
	}
	return true;
}

bool c_parse_constant(struct c_parser *parser, struct c_number *out)
{
	struct c_number chosen, other;

	if (!parse_binary(parser, 0, out))
		return false;
	if (!c_accept(parser, "?"))
		return true;
	if (!c_enter(parser) ||
	    !c_leave(parser, c_parse_constant(parser, &chosen) && c_expect(parser, ":") &&
				     c_parse_constant(parser, &other)))
		return false;
	balance(&chosen, &other);
	*out = out->value ? chosen : other;
	return true;
}

bool c_parse_size(struct c_parser *parser, uint64_t *out)
{
	size_t offset = parser->next->offset;
	struct c_number number;

	if (!c_parse_constant(parser, &number))
		return false;
	*out = (uint64_t)number.value;
	return *out <= MAX_C_SIZE || c_fail_at(parser, offset, "the number is %s",
					       number.value < 0 ? "negative" : "too large");
}

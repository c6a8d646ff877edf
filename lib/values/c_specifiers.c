// SPDX-License-Identifier: GPL-2.0-or-later
/* What a declaration begins with: keywords in any order, a tag, or a typedef's name. */
#include "base/text.h"
#include "values/c_parser.h"
#include "values/c_standard.h"

#define STORAGE                                                                                    \
	"extern static inline __inline __inline__ register auto _Noreturn _Thread_local __thread " \
	"__extension__"
/* Before C23, a member or a parameter may have such a name. */
#define C23_STORAGE "thread_local constexpr"
#define TAGS "struct union enum"
#define SIGNS "signed __signed __signed__ unsigned"
#define COMPLEX "_Complex __complex__"
#define BASES "void char int float double _Bool __int128"

/* The keywords so far. */
struct c_arithmetic {
	const char *sign;
	const char *base;
	int shorts;
	int longs;
	bool is_complex;
	bool has_repeats;
};

static bool is_arithmetic(const struct c_token *token)
{
	return c_token_is(token, SIGNS " " COMPLEX " " BASES " short long");
}

static bool is_tag(const struct c_parser *parser, const struct c_token *token)
{
	return c_token_is(token, parser->cast ? TAGS " class" : TAGS);
}

static const struct type *find_alias(const struct c_parser *parser, const struct c_token *token)
{
	const struct c_names *cast = parser->cast;
	const char *name = token->symbol->text;

	if (token->kind != C_TOKEN_NAME)
		return NULL;
	return token->symbol->alias
		       ?: (cast && cast->find ? cast->find(cast->context, NULL, name) : NULL)
		       ?: c_standard_type(name);
}

bool c_starts_type(struct c_parser *parser, const struct c_token *token)
{
	return is_arithmetic(token) || is_tag(parser, token) || c_is_attribute(token) ||
	       c_is_type_operator(token) || find_alias(parser, token);
}

static void add_keyword(struct c_arithmetic *words, const char *word)
{
	if (text_in_list(word, SIGNS)) {
		words->has_repeats |= !!words->sign;
		words->sign = word;
	} else if (text_in_list(word, BASES)) {
		words->has_repeats |= !!words->base;
		words->base = word;
	}
	words->shorts += text_equal(word, "short");
	words->longs += text_equal(word, "long");
	words->is_complex |= text_in_list(word, COMPLEX);
}

static bool has_keywords(const struct c_arithmetic *words)
{
	return words->sign || words->base || words->shorts || words->longs;
}

/* NULL if C has no such type. */
static const struct type *arithmetic_type(const struct c_arithmetic *words)
{
	static const char *const lengths[] = { "", "long ", "long long " };
	const char *base = words->base ?: "int";
	bool is_unsigned = words->sign && text_equal(words->sign, "unsigned");
	const char *sign = is_unsigned						? "unsigned "
			   : words->sign && !text_in_list(base, "int __int128") ? "signed "
										: "";
	char name[64];

	if (words->has_repeats || words->shorts > !words->longs || words->longs > 2)
		return NULL;

	const char *length = words->shorts ? "short " : lengths[words->longs];
	bool drops_int = *length && text_equal(base, "int");

	snprintf(name, sizeof(name), "%s%.*s%s", sign, (int)strlen(length) - drops_int, length,
		 drops_int ? "" : base);
	return c_standard_type(name);
}

static const struct type *complex_of(struct c_parser *parser, const struct type *half)
{
	struct member *halves = arena_alloc(parser->arena, 2 * sizeof(*halves));

	halves[0] = (struct member){ .name = "real", .type = half };
	halves[1] = (struct member){ .name = "imag", .type = half, .offset = half->size };
	return c_keep_type(parser,
			   (struct type){ TYPE_STRUCT, .is_complex = true, .size = 2 * half->size,
					  .alignment = half->alignment, .count = 2,
					  .members = halves });
}

/* A library's handle, as in `SSL *ssl`, needs no declaration. */
static bool parse_alias(struct c_parser *parser, const struct type **out)
{
	const struct c_token *name = parser->next, *after = name + 1;

	if (name->kind != C_TOKEN_NAME)
		return c_fail(parser, "expected a type");
	while (c_token_is(after, "const"))
		after++;
	*out = find_alias(parser, name);
	if (!*out && (parser->cast || !c_token_is(after, "*")))
		return c_fail(parser, "there is no type '%.60s'%s", name->symbol->text,
			      parser->has_directives ? USE_CPP : "");
	if (!*out)
		*out = c_keep_type(parser, (struct type){ TYPE_STRUCT, .is_incomplete = true,
							  .name = c_keep_name(parser, name) });
	parser->next++;
	return true;
}

static bool parse_decorations(struct c_parser *parser, struct c_declarator *out)
{
	const struct c_token *start;

	do {
		start = parser->next;
		out->is_typedef |= c_accept(parser, "typedef");
		c_accept(parser, STORAGE);
		if (c_token_is(parser->next, C23_STORAGE) && parser->next[1].kind == C_TOKEN_NAME)
			parser->next++;
		if (!c_parse_attributes(parser, &out->attributes))
			return false;
		for (const struct c_token *token = start; token < parser->next; token++) {
			out->is_const |= c_token_is(token, "const __const");
			out->is_atomic |= c_token_is(token, "_Atomic");
		}
	} while (start != parser->next);
	return true;
}

static bool parse_named_type(struct c_parser *parser, struct c_declarator *out)
{
	if (c_is_type_operator(parser->next))
		return c_parse_type_operator(parser, out);
	return is_tag(parser, parser->next) ? c_parse_tagged(parser, &out->type)
					    : parse_alias(parser, &out->type);
}

bool c_parse_specifiers(struct c_parser *parser, struct c_declarator *out)
{
	struct c_arithmetic words = { 0 };
	size_t offset = parser->next->offset;

	for (;;) {
		if (!parse_decorations(parser, out))
			return false;
		if (is_arithmetic(parser->next))
			add_keyword(&words, parser->next++->symbol->text);
		else if (out->type ||
			 (has_keywords(&words) && !c_token_is(parser->next, "_BitInt")))
			break;
		else if (!parse_named_type(parser, out))
			return false;
	}
	/* As in `unsigned _BitInt(7)`, whose words may come in either order. */
	if (out->type == &c_unknown_type)
		return true;
	if (has_keywords(&words))
		out->type = out->type ? NULL : arithmetic_type(&words);
	if (!out->type || (words.is_complex && out->type->kind != TYPE_FLOAT))
		return c_fail_at(parser, offset, "these keywords make no type");
	if (words.is_complex)
		out->type = complex_of(parser, out->type);
	/* Compilers differ in how they pad and align an atomic struct. */
	if (out->is_atomic && !type_is_scalar(out->type))
		out->type = &c_unknown_type;
	return true;
}

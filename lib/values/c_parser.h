// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A recursive-descent parser of C's declarations, with GNU attributes, that lays types out as this
 * machine's compiler would. The text is first cut into tokens, so the parser can look ahead and go
 * back. What might change a layout or a convention, and is not understood, is an error or makes the
 * type unknown. For the c_*.c files only.
 */
#pragma once

#include "base/vector.h"
#include "trace/intern.h"
#include "values/c_declarations.h"
#include "values/c_function.h"

enum {
	MAX_C_DEPTH = 64
};

/* No real type is larger, and sums of smaller sizes cannot overflow. */
#define MAX_C_SIZE ((uint64_t)1 << 40)

#define USE_CPP " (run the text through cpp first)"

struct c_number {
	__int128 value;
	uint8_t size;
	bool is_signed;
};

/* All that one word means, in each of C's name spaces. */
struct c_symbol {
	const char *text;
	const struct type *alias; /* of a typedef */
	struct type *tagged;
	const struct c_function *function;
	struct c_number enumerator; /* its size is 0 if there is none */
	const char *macro;	    /* the replacement */
	const char *obstacle;	    /* why the macro cannot be expanded */
	bool is_expanding;
};

struct c_declarations {
	struct arena *arena;
	struct intern_table symbols;
	struct map depths; /* struct or array -> how deep its parts nest */
};

enum c_token_kind {
	C_TOKEN_END,
	C_TOKEN_NAME,
	C_TOKEN_NUMBER,
	C_TOKEN_CHARACTER,
	C_TOKEN_STRING,
	C_TOKEN_PUNCTUATOR,
};

struct c_token {
	enum c_token_kind kind;
	struct c_symbol *symbol;
	size_t offset; /* in the text; for a macro's tokens, that of its name */
};

struct c_parser {
	struct c_declarations *declarations;
	const struct c_names *cast; /* NULL unless the text is a type name */
	struct arena *arena;
	const char *text;
	size_t first_column;
	VECTOR(struct c_token) tokens;
	const struct c_token *next;
	int depth;
	bool has_directives; /* that were not obeyed: #include, or an #if that cannot be decided */
	struct error *err;
};

/* What the attributes and annotations of one declaration say, wherever in it they stand. */
struct c_attributes {
	bool is_packed;
	bool is_flag_enum;
	bool hides_layout;
	bool sets_errno; /* with the usual result, unless `failure` gives another */
	uint64_t alignment;
	size_t format_number;
	struct c_extent extent;
	struct c_test when, success, failure;
};

/* A declaration of one name. The specifiers fill it in, and each declarator a copy of that. */
struct c_declarator {
	const struct type *type;
	const struct c_token *name; /* or NULL */
	const char *label;	    /* the symbol, if asm gives it */
	bool is_typedef;
	bool is_const;	/* the type of the specifiers */
	bool is_atomic; /* likewise */
	bool is_parameter;
	struct c_attributes attributes;
};

/* For what has a layout that is not understood. */
extern const struct type c_unknown_type;

/* c_lexer.c */

bool c_tokenize(struct c_parser *parser);
struct c_symbol *c_symbol_of(struct c_declarations *declarations, const char *text, size_t length);

/* c_parser.c */

void c_error_at(struct c_parser *parser, size_t offset, const char *format, ...) PRINTF_LIKE(3);

#define c_fail_at(parser, offset, ...) (c_error_at(parser, offset, __VA_ARGS__), error_result())
#define c_fail(parser, ...) c_fail_at(parser, (parser)->next->offset, __VA_ARGS__)

/* These take a list of words, as text_in_list() does. */
bool c_token_is(const struct c_token *token, const char *words);
bool c_accept(struct c_parser *parser, const char *words);

bool c_expect(struct c_parser *parser, const char *word);

/* From an opening bracket to just after the one that closes it. */
bool c_skip_group(struct c_parser *parser);

/* Passes over a static assertion, if one is next. */
bool c_skip_assertion(struct c_parser *parser);

/* Around each step that may recur. c_leave() passes `succeeded` on. */
bool c_enter(struct c_parser *parser);

static inline bool c_leave(struct c_parser *parser, bool succeeded)
{
	parser->depth--;
	return succeeded;
}

/* These last as long as the types. */
struct type *c_keep_type(struct c_parser *parser, struct type type);
const char *c_keep_name(struct c_parser *parser, const struct c_token *token);

/* Notes that `whole` holds `part`, and fails if that nests too deeply for those who walk it. */
bool c_nest(struct c_parser *parser, const struct type *whole, const struct type *part);

/* c_specifiers.c */

bool c_starts_type(struct c_parser *parser, const struct c_token *token);
bool c_parse_specifiers(struct c_parser *parser, struct c_declarator *out);

/* c_typeof.c: the specifiers that have an operand in parentheses, as typeof has */

bool c_is_type_operator(const struct c_token *token);
bool c_parse_type_operator(struct c_parser *parser, struct c_declarator *out);

/* c_declarator.c */

bool c_parse_declarator(struct c_parser *parser, struct c_declarator *declarator);
bool c_parse_type_name(struct c_parser *parser, const struct type **out);

/* c_tagged.c */

bool c_parse_tagged(struct c_parser *parser, const struct type **out);

/* c_expression.c */

bool c_parse_constant(struct c_parser *parser, struct c_number *out);

/* One from 0 to MAX_C_SIZE. */
bool c_parse_size(struct c_parser *parser, uint64_t *out);
bool c_find_constant(const struct c_symbol *symbol, struct c_number *out);

/* c_attributes.c */

bool c_is_attribute(const struct c_token *token);

/* Whether it begins C23's [[...]]. */
bool c_is_standard_attribute(const struct c_token *token);

/* Takes any number of them, and qualifiers too. */
bool c_parse_attributes(struct c_parser *parser, struct c_attributes *out);

/* A number, a name or a product of two, up to a closing bracket. */
bool c_parse_count(struct c_parser *parser, struct c_extent *out);

/* Checks that what an operand names has a type that can be counted or tested. */
bool c_check_operand(struct c_parser *parser, const struct c_operand *operand,
		     const struct type *type);

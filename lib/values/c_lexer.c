// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Cuts C into tokens, and does as much of the preprocessor's work as a plain header needs: macros
 * without parameters are expanded, and #include is ignored. Which branch of an #if holds is seldom
 * known, so all are read, and wherever the choice would matter there is an error.
 */
#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "values/c_parser.h"

enum {
	MAX_EXPANSION = 4096 /* words for one use of a macro */
};

struct c_lexer {
	struct c_parser *parser;
	const char *at;
	int brackets;	    /* that are open */
	bool is_in_body;    /* of a function, which is passed over */
	bool is_inside;	    /* a declaration has begun and not ended */
	int skipped_levels; /* of #if, from the one whose branch is not for C on Linux */
	uint64_t decided;   /* a bit for each open #if, the innermost lowest: its branch is known */
	int words_left;
};

struct c_symbol *c_symbol_of(struct c_declarations *declarations, const char *text, size_t length)
{
	struct interned *word = intern(&declarations->symbols, text, length);

	if (!word->value) {
		word->value = arena_alloc(&declarations->symbols.arena, sizeof(struct c_symbol));
		((struct c_symbol *)word->value)->text = word->bytes;
	}
	return word->value;
}

static bool is_name_part(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* Stops at the end of a line, and at a comment that has no end. */
static const char *skip_blanks(const char *at)
{
	for (const char *end;;) {
		if (*at != '\n' && isspace((unsigned char)*at))
			at++;
		else if (text_starts(at, "\\\n") || text_starts(at, "\\\r\n"))
			at = strchr(at, '\n') + 1;
		else if (text_starts(at, "//"))
			at = strchrnul(at, '\n');
		else if (text_starts(at, "/*") && (end = strstr(at + 2, "*/")))
			at = end + 2;
		else
			return at;
	}
}

/* In a cast, the names of C++, Rust and Go are one word too. */
static const char *skip_name(const char *at, bool is_foreign)
{
	for (int angles = 0; *at; at++) {
		if (is_foreign && text_starts(at, "::"))
			at++;
		else if (is_foreign && (*at == '<' || (*at == '>' && angles)))
			angles += *at == '<' ? 1 : -1;
		else if (!angles && !is_name_part(*at) && !(is_foreign && strchr("./", *at)))
			break;
	}
	return at;
}

/* A quote that is not closed is left alone. */
static const char *skip_quoted(const char *start)
{
	const char *at = start + 1;

	while (*at && *at != '\n' && *at != *start)
		at += *at == '\\' && at[1] ? 2 : 1;
	return *at == *start ? at + 1 : start + 1;
}

static struct c_token scan(const struct c_parser *parser, const char **at)
{
	static const char *const operators[] = { "...", "<<", ">>", "<=", ">=",
						 "==",	"!=", "&&", "||", "/*" };
	const char *start = *at = skip_blanks(*at), *end = start + 1;
	enum c_token_kind kind = C_TOKEN_PUNCTUATOR;

	if (!*start || *start == '\n') {
		kind = C_TOKEN_END;
		end = start;
	} else if (is_name_part(*start)) {
		kind = isdigit((unsigned char)*start) ? C_TOKEN_NUMBER : C_TOKEN_NAME;
		end = skip_name(start, kind == C_TOKEN_NAME && parser->cast);
	} else if ((*start == '"' || *start == '\'') && (end = skip_quoted(start)) > start + 1) {
		kind = *start == '"' ? C_TOKEN_STRING : C_TOKEN_CHARACTER;
	}
	for (size_t i = 0; kind == C_TOKEN_PUNCTUATOR && i < COUNT_OF(operators); i++) {
		if (text_starts(start, operators[i]))
			end = start + strlen(operators[i]);
	}
	*at = end;
	return (struct c_token){ kind,
				 .symbol = c_symbol_of(parser->declarations, start, end - start) };
}

/* The rest of a directive, with one space after each word. */
static const char *read_line(struct c_lexer *lexer)
{
	AUTO(buffer_free) struct buffer words = { 0 };

	for (struct c_token word; (word = scan(lexer->parser, &lexer->at)).kind != C_TOKEN_END;)
		buffer_format(&words, "%s ", word.symbol->text);
	return c_symbol_of(lexer->parser->declarations, buffer_string(&words), words.length)->text;
}

static void define(struct c_lexer *lexer)
{
	struct c_token name = scan(lexer->parser, &lexer->at);
	struct c_symbol *symbol = name.symbol;
	bool has_parameters = *lexer->at == '(';
	const char *replacement = read_line(lexer);

	/* Headers define the annotations away for the compilers that lack them. */
	if (name.kind != C_TOKEN_NAME || c_is_attribute(&name))
		return;
	if (has_parameters)
		symbol->obstacle = "has parameters";
	else if (symbol->macro && symbol->macro != replacement)
		symbol->obstacle = "has several definitions";
	else
		symbol->macro = replacement;
}

static bool never_holds(const char *directive, const char *condition)
{
	const char *name = condition;

	if (text_starts(name, "defined "))
		name += strlen("defined ") + strspn(name + strlen("defined "), "( ");

	size_t length = strcspn(name, " ");
	AUTO(free) char *word = string_slice(name, length);

	return text_in_list(directive, "if ifdef") && !name[length + strspn(name + length, " )")] &&
	       text_in_list(word, "0 __cplusplus WIN32 _WIN32 _WIN64 _MSC_VER __APPLE__");
}

/* Branches that are all read must hold whole declarations. */
static bool read_conditional(struct c_lexer *lexer, const char *name, const char *condition,
			     size_t offset)
{
	bool opens = text_starts(name, "if"), closes = text_equal(name, "endif");

	if (lexer->skipped_levels > 1 || (lexer->skipped_levels && opens)) {
		lexer->skipped_levels += opens - closes;
		return true;
	}
	lexer->skipped_levels = never_holds(name, condition);
	if (opens)
		lexer->decided = lexer->decided << 1 | lexer->skipped_levels;
	else if (text_starts(name, "elif"))
		lexer->decided &= ~(uint64_t)1;

	bool is_decided = lexer->decided & 1;

	lexer->decided >>= closes;
	lexer->parser->has_directives |= !is_decided;
	return is_decided || !lexer->is_inside || lexer->is_in_body ||
	       c_fail_at(lexer->parser, offset,
			 "#%s cannot be decided inside a declaration" USE_CPP, name);
}

static bool read_directive(struct c_lexer *lexer, size_t offset)
{
	const char *name = scan(lexer->parser, &lexer->at).symbol->text;

	if (text_equal(name, "define") && !lexer->skipped_levels) {
		define(lexer);
		return true;
	}

	const char *rest = read_line(lexer);

	lexer->parser->has_directives |= text_equal(name, "include");
	if (text_in_list(name, "if ifdef ifndef elif elifdef elifndef else endif"))
		return read_conditional(lexer, name, rest, offset);
	return lexer->skipped_levels || !text_equal(name, "pragma") ||
	       !text_starts(rest, "pack ") ||
	       c_fail_at(lexer->parser, offset,
			 "#pragma pack is not supported (use __attribute__((packed)))");
}

static void keep_token(struct c_lexer *lexer, struct c_token token)
{
	struct c_parser *parser = lexer->parser;

	if (!lexer->brackets && parser->tokens.count && c_token_is(&token, "{"))
		lexer->is_in_body =
			c_token_is(&parser->tokens.items[parser->tokens.count - 1], ")");
	lexer->brackets += c_token_is(&token, "( [ {") - c_token_is(&token, ") ] }");
	lexer->is_inside = lexer->brackets || !(lexer->is_in_body || c_token_is(&token, ";"));
	lexer->is_in_body &= lexer->is_inside;
	vector_push(&parser->tokens, token);
}

static bool add_token(struct c_lexer *lexer, struct c_token token, size_t offset)
{
	struct c_parser *parser = lexer->parser;
	struct c_symbol *symbol = token.symbol;

	if (text_equal(symbol->text, "/*"))
		return c_fail_at(parser, offset, "the comment has no end");
	if (symbol->obstacle)
		return c_fail_at(parser, offset, "the macro '%.60s' %s" USE_CPP, symbol->text,
				 symbol->obstacle);
	if (lexer->words_left-- == 0 || parser->depth == MAX_C_DEPTH)
		return c_fail_at(parser, offset, "the macro expands too far");
	if (!symbol->macro || symbol->is_expanding) {
		keep_token(lexer, (struct c_token){ token.kind, symbol, offset });
		return true;
	}

	const char *at = symbol->macro;
	bool succeeded = symbol->is_expanding = true;

	parser->depth++;
	while (succeeded && (token = scan(parser, &at)).kind != C_TOKEN_END)
		succeeded = add_token(lexer, token, offset);
	symbol->is_expanding = false;
	return c_leave(parser, succeeded);
}

bool c_tokenize(struct c_parser *parser)
{
	struct c_lexer lexer = { parser, parser->text, .brackets = 0 };

	for (bool starts_line = true;;) {
		size_t offset = (lexer.at = skip_blanks(lexer.at)) - parser->text;
		struct c_token token = scan(parser, &lexer.at);

		lexer.words_left = MAX_EXPANSION;
		if (token.kind == C_TOKEN_END && !*lexer.at) {
			vector_push(&parser->tokens, { token.kind, token.symbol, offset });
			parser->next = parser->tokens.items;
			return true;
		}
		if (token.kind == C_TOKEN_END) {
			lexer.at++;
		} else if (starts_line && c_token_is(&token, "#") && !parser->cast) {
			if (!read_directive(&lexer, offset))
				return false;
		} else if (!lexer.skipped_levels && !add_token(&lexer, token, offset)) {
			return false;
		}
		starts_line = token.kind == C_TOKEN_END;
	}
}

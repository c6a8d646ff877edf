// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/c_declarations.h"

#include "base/text.h"
#include "values/c_parser.h"

struct c_declarations *c_declarations_new(struct arena *arena)
{
	struct c_declarations *declarations = NEW(struct c_declarations);

	declarations->arena = arena;
	return declarations;
}

void c_declarations_free(struct c_declarations *declarations)
{
	if (!declarations)
		return;
	intern_free(&declarations->symbols);
	map_free(&declarations->depths);
	free(declarations);
}

static bool are_alike(const struct type *a, const struct type *b)
{
	return a->kind == b->kind && a->size == b->size && a->is_signed == b->is_signed &&
	       (!type_has_members(a) || a->members == b->members);
}

static bool are_passed_alike(const struct c_function *a, const struct c_function *b)
{
	if (a->parameter_count != b->parameter_count || !are_alike(a->result, b->result))
		return false;
	for (size_t i = 0; i < a->parameter_count; i++) {
		if (!are_alike(a->parameters[i].type, b->parameters[i].type))
			return false;
	}
	return true;
}

static bool fail_conflict(struct c_parser *parser, const struct c_token *name)
{
	return c_fail_at(parser, name->offset, "'%.60s' conflicts with its earlier declaration",
			 name->symbol->text);
}

/* A struct is not copied just to be named, since it may be completed later. */
static bool add_typedef(struct c_parser *parser, const struct c_declarator *declarator)
{
	struct c_symbol *symbol = declarator->name->symbol;
	const struct type *type = declarator->type;
	uint64_t alignment = type->size ? declarator->attributes.alignment : 0;

	if (type_is_scalar(type) || alignment || (type_has_members(type) && !type->name)) {
		struct type *copy = c_keep_type(parser, *type);

		if (!text_equal(type->name ?: "", "wchar_t"))
			copy->name = c_keep_name(parser, declarator->name);
		copy->alignment = alignment ?: type->alignment;
		if (!c_nest(parser, copy, type))
			return false;
		type = copy;
	}
	if (symbol->alias && !are_alike(symbol->alias, type))
		return fail_conflict(parser, declarator->name);
	symbol->alias = type;
	return true;
}

static bool check_result_test(struct c_parser *parser, const struct c_function *function,
			      struct c_test *test)
{
	struct c_operand *operand = &test->operand;

	operand->index = function->parameter_count;
	if (operand->name && !text_equal(operand->name, "ret"))
		return c_fail_at(parser, operand->offset, "expected 'return'");
	return !operand->name || c_check_operand(parser, operand, function->result);
}

static bool annotate_function(struct c_parser *parser, const struct c_declarator *declarator,
			      struct c_function *function)
{
	const struct c_attributes *attributes = &declarator->attributes;
	size_t format = attributes->format_number, offset = declarator->name->offset;

	function->success = attributes->success;
	function->sets_errno = attributes->failure;
	function->format_number = function->is_variadic ? format : 0;
	if (attributes->sets_errno && !attributes->failure.operand.name)
		function->sets_errno =
			(struct c_test){ { "ret", .offset = offset },
					 COMPARE_EQUAL,
					 function->result->kind == TYPE_POINTER ? 0 : -1 };
	if (format && (format > function->parameter_count ||
		       function->parameters[format - 1].type->kind != TYPE_POINTER))
		return c_fail_at(parser, offset, "there is no format in parameter %zu", format);
	return check_result_test(parser, function, &function->success) &&
	       check_result_test(parser, function, &function->sets_errno);
}

/* A later declaration replaces an earlier one, so that it can annotate a header's. */
static bool add_function(struct c_parser *parser, const struct c_declarator *declarator)
{
	struct c_function *function = arena_alloc(parser->arena, sizeof(*function));
	const char *label = declarator->label;
	struct c_symbol *symbol = label ? c_symbol_of(parser->declarations, label, strlen(label))
					: declarator->name->symbol;

	*function = *(const struct c_function *)declarator->type;
	if (!label && symbol->function && !are_passed_alike(symbol->function, function))
		return fail_conflict(parser, declarator->name);
	symbol->function = function;
	return annotate_function(parser, declarator, function);
}

static bool skip_initializer(struct c_parser *parser)
{
	while (parser->next->kind != C_TOKEN_END && !c_token_is(parser->next, ", ;")) {
		if (!c_token_is(parser->next, "( [ {"))
			parser->next++;
		else if (!c_skip_group(parser))
			return false;
	}
	return true;
}

/* Variables are passed over. */
static bool add_declarator(struct c_parser *parser, struct c_declarator *declarator)
{
	if (!c_parse_declarator(parser, declarator))
		return false;
	if (!declarator->name)
		return c_fail(parser, "expected a name");
	if (declarator->is_typedef)
		return add_typedef(parser, declarator);
	if (declarator->type->kind == TYPE_FUNCTION)
		return add_function(parser, declarator);
	return !c_accept(parser, "=") || skip_initializer(parser);
}

static bool is_at_end(const struct c_parser *parser)
{
	return parser->next->kind == C_TOKEN_END;
}

static bool parse_declaration(struct c_parser *parser)
{
	struct c_declarator specifiers = { 0 };

	if (!c_skip_assertion(parser))
		return false;
	if (is_at_end(parser) || c_accept(parser, ";"))
		return true;
	if (!c_parse_specifiers(parser, &specifiers))
		return false;
	if (is_at_end(parser) || c_accept(parser, ";"))
		return true;
	do {
		struct c_declarator declarator = specifiers;

		if (!add_declarator(parser, &declarator))
			return false;
		if (declarator.type->kind == TYPE_FUNCTION && c_token_is(parser->next, "{"))
			return c_skip_group(parser);
	} while (c_accept(parser, ","));
	return is_at_end(parser) || c_expect(parser, ";");
}

bool c_declarations_parse(struct c_declarations *declarations, const char *text, struct error *err)
{
	struct c_parser parser = { declarations, .arena = declarations->arena, .text = text,
				   .first_column = 1, .err = err };
	bool succeeded = c_tokenize(&parser);

	while (succeeded && !is_at_end(&parser))
		succeeded = parse_declaration(&parser);
	vector_free(&parser.tokens);
	return succeeded;
}

const struct c_function *c_declarations_function(struct c_declarations *declarations,
						 const char *symbol)
{
	return c_symbol_of(declarations, symbol, strlen(symbol))->function;
}

bool c_type_parse(const char *text, size_t first_column, const struct c_names *names,
		  struct arena *arena, const struct type **out, struct error *err)
{
	AUTO(c_declarations_free)
	struct c_declarations *none = names->declared ? NULL : c_declarations_new(arena);
	struct c_parser parser = {
		names->declared ?: none, names, arena, text, first_column, .err = err
	};
	bool succeeded = c_tokenize(&parser) && c_parse_type_name(&parser, out) &&
			 (is_at_end(&parser) || c_fail(&parser, "expected ')'"));

	vector_free(&parser.tokens);
	return succeeded;
}

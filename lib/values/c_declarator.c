// SPDX-License-Identifier: GPL-2.0-or-later
/* The part of a declaration around its name, which makes pointers, arrays and functions. */
#include "arch/location.h"
#include "base/buffer.h"
#include "base/text.h"
#include "values/c_parser.h"
#include "values/c_sockets.h"

enum {
	MAX_PARAMETERS = 127
};

typedef VECTOR(struct c_parameter) c_parameter_vector;

static const struct type *pointer_to(struct c_parser *parser, const struct type *target)
{
	return c_keep_type(parser, (struct type){ TYPE_POINTER, .size = WORD, .alignment = WORD,
						  .target = target });
}

static bool make_array(struct c_parser *parser, size_t offset, uint64_t count,
		       const struct type **type)
{
	const struct type *element = *type;

	if (element->kind == TYPE_UNKNOWN)
		return true;
	if (element->kind == TYPE_VOID || element->kind == TYPE_FUNCTION || element->is_incomplete)
		return c_fail_at(parser, offset, "the size of the elements is not known");
	if (count > MAX_C_SIZE / (element->size ?: 1))
		return c_fail_at(parser, offset, "the array is too large");
	*type = c_keep_type(parser,
			    (struct type){ TYPE_ARRAY, .size = count * element->size,
					   .alignment = element->alignment, .target = element,
					   .count = element->size ? count : 0 });
	return c_nest(parser, *type, element);
}

static bool parse_suffixes(struct c_parser *parser, struct c_declarator *declarator,
			   bool is_outermost);

/* A parameter that is an array is a pointer, and its size says how much to show. */
static bool parse_array(struct c_parser *parser, struct c_declarator *declarator, bool is_outermost)
{
	size_t offset = parser->next[-1].offset;
	struct c_extent *extent = &declarator->attributes.extent, inner = { 0 };
	uint64_t count = 0;

	if (!declarator->is_parameter)
		return (c_token_is(parser->next, "]") || c_parse_size(parser, &count)) &&
		       c_expect(parser, "]") && parse_suffixes(parser, declarator, false) &&
		       make_array(parser, offset, count, &declarator->type);
	do {
		if (!c_parse_attributes(parser, &declarator->attributes))
			return false;
	} while (c_accept(parser, "static"));

	bool is_variable = c_token_is(parser->next, "*") && c_token_is(parser->next + 1, "]");

	parser->next += is_variable;
	if ((!c_token_is(parser->next, "]") &&
	     !c_parse_count(parser, is_outermost ? extent : &inner)) ||
	    !c_expect(parser, "]") || !parse_suffixes(parser, declarator, false))
		return false;
	if (is_outermost)
		declarator->type = pointer_to(parser, declarator->type);
	else if (is_variable || inner.factors[0].name || inner.factor_count > 1)
		declarator->type = &c_unknown_type;
	else
		return make_array(parser, offset, inner.factors[0].constant, &declarator->type);
	return true;
}

static bool is_socket_address(const struct type *type)
{
	return type->kind == TYPE_POINTER && c_sockets_is_address(type_target(type));
}

static bool parse_parameter(struct c_parser *parser, c_parameter_vector *out)
{
	struct c_declarator declarator = { .is_parameter = true };
	size_t offset = parser->next->offset;

	if (!c_parse_specifiers(parser, &declarator) || !c_parse_declarator(parser, &declarator))
		return false;

	struct c_parameter parameter = { c_keep_name(parser, declarator.name), declarator.type,
					 declarator.attributes.extent, declarator.attributes.when };
	const struct type *type = declarator.type;

	if (type->kind == TYPE_VOID)
		return (!out->count && !declarator.name && c_token_is(parser->next, ")")) ||
		       c_fail_at(parser, offset, "a parameter cannot be void");
	if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION)
		parameter.type = pointer_to(parser, type->kind == TYPE_ARRAY ? type->target : type);
	parameter.extent.is_input |= declarator.is_const && is_socket_address(type);
	if (c_extent_is_given(&parameter.extent) && parameter.type->kind != TYPE_POINTER)
		return c_fail_at(parser, offset, "only a pointer can have this annotation");
	if (out->count == MAX_PARAMETERS)
		return c_fail_at(parser, offset, "there are too many parameters");
	vector_each(other, out) {
		if (declarator.name && other->name && text_equal(other->name, parameter.name))
			return c_fail_at(parser, declarator.name->offset,
					 "there is already a parameter '%.60s'", parameter.name);
	}
	vector_push(out, parameter);
	return true;
}

static bool find_operand(struct c_parser *parser, const struct c_function *function,
			 struct c_operand *operand)
{
	if (!operand->name)
		return true;
	for (operand->index = 0; operand->index < function->parameter_count; operand->index++) {
		const struct c_parameter *parameter = &function->parameters[operand->index];

		if (parameter->name && text_equal(parameter->name, operand->name))
			return c_check_operand(parser, operand, parameter->type);
	}
	if (text_equal(operand->name, "ret"))
		return c_check_operand(parser, operand, function->result);
	return c_fail_at(parser, operand->offset, "there is no parameter or constant '%.60s'",
			 operand->name);
}

/* What the result counts can only be read at the return. */
static bool find_operands(struct c_parser *parser, const struct c_function *function,
			  struct c_parameter *parameter)
{
	struct c_extent *extent = &parameter->extent;
	struct c_operand *tested = &parameter->when.operand;

	for (size_t i = 0; i < extent->factor_count; i++) {
		if (!find_operand(parser, function, &extent->factors[i]))
			return false;
		extent->is_output |= extent->factors[i].name &&
				     extent->factors[i].index == function->parameter_count;
	}
	return find_operand(parser, function, &extent->room) &&
	       find_operand(parser, function, tested) &&
	       (!tested->name || tested->index < function->parameter_count ||
		c_fail_at(parser, tested->offset, "expected a parameter"));
}

static bool parse_function(struct c_parser *parser, struct c_declarator *declarator)
{
	AUTO(vector_free) c_parameter_vector parameters = { 0 };
	struct c_function *function = arena_alloc(parser->arena, sizeof(*function));
	size_t offset = parser->next[-1].offset;

	for (bool has_more = !c_token_is(parser->next, ")"); has_more;) {
		function->is_variadic = c_accept(parser, "...");
		if (!function->is_variadic && !parse_parameter(parser, &parameters))
			return false;
		has_more = !function->is_variadic && c_accept(parser, ",");
	}
	if (!c_accept(parser, ")"))
		return c_fail(parser,
			      function->is_variadic ? "expected ')'" : "expected ',' or ')'");
	if (!parse_suffixes(parser, declarator, false))
		return false;
	if (declarator->type->kind == TYPE_FUNCTION || declarator->type->kind == TYPE_ARRAY)
		return c_fail_at(parser, offset, "a function cannot return an array or a function");

	struct c_parameter *kept = arena_alloc(parser->arena, parameters.count * sizeof(*kept));

	function->type.kind = TYPE_FUNCTION;
	function->result = declarator->type;
	function->parameters = kept;
	vector_each(parameter, &parameters)
		kept[function->parameter_count++] = *parameter;
	declarator->type = &function->type;
	for (size_t i = 0; i < parameters.count; i++) {
		if (!find_operands(parser, function, &kept[i]))
			return false;
	}
	return true;
}

/* `is_outermost`: the first of them makes the type of the name itself. */
static bool parse_suffixes(struct c_parser *parser, struct c_declarator *declarator,
			   bool is_outermost)
{
	if (c_is_standard_attribute(parser->next) &&
	    !c_parse_attributes(parser, &declarator->attributes))
		return false;
	if (c_accept(parser, "["))
		return c_enter(parser) &&
		       c_leave(parser, parse_array(parser, declarator, is_outermost));
	if (c_accept(parser, "("))
		return c_enter(parser) && c_leave(parser, parse_function(parser, declarator));
	return true;
}

static bool parse_derived(struct c_parser *parser, struct c_declarator *declarator);

/* In (*name)[4], what follows the parentheses applies before what is inside them. */
static bool parse_nested(struct c_parser *parser, struct c_declarator *declarator)
{
	const struct c_token *inside = parser->next + 1;

	if (!c_skip_group(parser) || !parse_suffixes(parser, declarator, false))
		return false;

	const struct c_token *end = parser->next;

	parser->next = inside;
	if (!parse_derived(parser, declarator) || !c_expect(parser, ")"))
		return false;
	parser->next = end;
	return true;
}

static bool parse_derived(struct c_parser *parser, struct c_declarator *declarator)
{
	for (;;) {
		if (!c_parse_attributes(parser, &declarator->attributes))
			return false;
		if (!c_accept(parser, "*"))
			break;
		declarator->type = pointer_to(parser, declarator->type);
	}

	const struct c_token *next = parser->next;

	if (c_token_is(next, "(") && !c_token_is(next + 1, ") ...") &&
	    !c_starts_type(parser, next + 1))
		return c_enter(parser) && c_leave(parser, parse_nested(parser, declarator));
	if (next->kind == C_TOKEN_NAME)
		declarator->name = parser->next++;
	return parse_suffixes(parser, declarator, true);
}

static bool parse_label(struct c_parser *parser, struct c_declarator *declarator)
{
	AUTO(buffer_free) struct buffer label = { 0 };

	if (!c_expect(parser, "("))
		return false;
	for (; parser->next->kind == C_TOKEN_STRING; parser->next++)
		buffer_add(&label, parser->next->symbol->text + 1,
			   strlen(parser->next->symbol->text) - 2);
	if (!label.length)
		return c_fail(parser, "expected the name of a symbol, in quotes");
	declarator->label = arena_copy(parser->arena, label.bytes, label.length);
	return c_expect(parser, ")");
}

bool c_parse_declarator(struct c_parser *parser, struct c_declarator *declarator)
{
	if (!parse_derived(parser, declarator) ||
	    (c_accept(parser, "asm __asm __asm__") && !parse_label(parser, declarator)) ||
	    !c_parse_attributes(parser, &declarator->attributes))
		return false;
	if (declarator->attributes.hides_layout)
		declarator->type = &c_unknown_type;
	return true;
}

bool c_parse_type_name(struct c_parser *parser, const struct type **out)
{
	struct c_declarator declarator = { 0 };

	if (!c_parse_specifiers(parser, &declarator) || !c_parse_declarator(parser, &declarator))
		return false;
	*out = declarator.type;
	return !declarator.name || c_fail_at(parser, declarator.name->offset, "expected ')'");
}

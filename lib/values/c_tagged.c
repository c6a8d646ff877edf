// SPDX-License-Identifier: GPL-2.0-or-later
/* Structs, unions and enums, and their layout by the System V ABI. */
#include <stdalign.h>
#include <sys/param.h>

#include "base/text.h"
#include "values/c_flags.h"
#include "values/c_parser.h"
#include "values/c_standard.h"

/* A member before it has its place. */
struct c_field {
	struct c_declarator declarator;
	bool is_bit_field;
	uint64_t width;
};

typedef VECTOR(struct c_field) c_field_vector;

/* On arm64 a bit-field without a name aligns its struct, and on x86-64 it does not. */
struct padded_by_bits {
	char first;
	long : 1;
};

static bool check_field(struct c_parser *parser, const struct c_field *field, size_t offset)
{
	const struct type *type = field->declarator.type;

	if (type->kind == TYPE_VOID || type->kind == TYPE_FUNCTION || type->is_incomplete)
		return c_fail_at(parser, offset, "the size of the member is not known");
	if (!field->is_bit_field)
		return field->declarator.name || c_fail(parser, "expected a name");
	if (!type_is_scalar(type) || type->kind == TYPE_FLOAT || type->kind == TYPE_POINTER)
		return c_fail_at(parser, offset, "a bit-field must be an integer");
	return (field->width <= MIN(8 * type->size, 64) &&
		(field->width || !field->declarator.name)) ||
	       c_fail_at(parser, offset, "the bit-field cannot have that width");
}

static bool parse_fields(struct c_parser *parser, c_field_vector *out)
{
	struct c_declarator specifiers = { 0 };

	if (!c_parse_specifiers(parser, &specifiers))
		return false;
	if (c_accept(parser, ";")) {
		if (!specifiers.type->name &&
		    (type_has_members(specifiers.type) || specifiers.type->kind == TYPE_UNKNOWN))
			vector_push(out, { .declarator = specifiers });
		return true;
	}
	do {
		struct c_field field = { .declarator = specifiers };
		size_t offset = parser->next->offset;

		if (!c_parse_declarator(parser, &field.declarator))
			return false;
		field.is_bit_field = c_accept(parser, ":");
		if ((field.is_bit_field && !c_parse_size(parser, &field.width)) ||
		    !c_parse_attributes(parser, &field.declarator.attributes) ||
		    !check_field(parser, &field, offset))
			return false;
		vector_push(out, field);
	} while (c_accept(parser, ","));
	return c_expect(parser, ";");
}

/* Returns the first bit of the field, at or after `bit`. */
static uint64_t place_field(const struct c_field *field, bool is_packed, uint64_t bit,
			    struct type *whole)
{
	const struct c_attributes *attributes = &field->declarator.attributes;
	uint64_t natural = field->declarator.type->alignment ?: 1;
	bool is_break = field->is_bit_field && !field->width;

	is_packed = (is_packed || attributes->is_packed) && !is_break;

	uint64_t alignment = MAX(is_packed ? 1 : natural, attributes->alignment);

	if (field->declarator.name || !field->is_bit_field || alignof(struct padded_by_bits) > 1)
		whole->alignment = MAX(whole->alignment, alignment);
	if (!field->is_bit_field || is_break)
		return roundup(bit, 8 * alignment);
	if (attributes->alignment)
		bit = roundup(bit, 8 * attributes->alignment);
	if (!is_packed && bit % (8 * natural) + field->width > 8 * field->declarator.type->size)
		bit = roundup(bit, 8 * natural);
	return bit;
}

static bool is_hollow(const struct type *type)
{
	while (type->kind == TYPE_ARRAY)
		type = type->target;
	for (size_t i = 0; type_has_members(type) && i < type->count; i++) {
		if (type->members[i].type->size)
			return false;
	}
	return type_has_members(type);
}

/* Padding, and structs that hold nothing else, take their place but are no members. */
static bool is_member(const struct c_field *field)
{
	const struct type *type = field->declarator.type;

	return (field->declarator.name || type_has_members(type)) && !is_hollow(type);
}

static bool find_member(struct c_parser *parser, const struct type *whole,
			struct c_operand *operand)
{
	for (operand->index = 0; operand->index < whole->count; operand->index++) {
		const struct member *member = &whole->members[operand->index];

		if (member->name && text_equal(member->name, operand->name))
			return c_check_operand(parser, operand, member->type);
	}
	return c_fail_at(parser, operand->offset, "there is no member or constant '%.60s'",
			 operand->name);
}

static bool annotate_member(struct c_parser *parser, const struct c_declarator *declarator,
			    const struct type *whole, struct member *member)
{
	struct annotation annotation = { annotation_compile_extent,
					 .extent = declarator->attributes.extent, .whole = whole,
					 .offset = member->offset };

	if (!c_extent_is_given(&annotation.extent) || !declarator->name)
		return true;
	if (member->type->kind != TYPE_POINTER && member->type->kind != TYPE_ARRAY)
		return c_fail_at(parser, declarator->name->offset,
				 "only a pointer or an array can have this annotation");
	if (annotation.extent.is_output)
		return c_fail_at(parser, declarator->name->offset,
				 "only a parameter can be an output");
	for (size_t i = 0; i < annotation.extent.factor_count; i++) {
		struct c_operand *factor = &annotation.extent.factors[i];

		if (factor->name && !find_member(parser, whole, factor))
			return false;
	}
	member->type = annotation_apply(&annotation, member->type, parser->arena);
	return true;
}

static bool lay_out(struct c_parser *parser, const c_field_vector *fields,
		    const struct c_attributes *attributes, struct type *type)
{
	struct member *members = arena_alloc(parser->arena, fields->count * sizeof(*members));
	bool is_unknown = false;
	uint64_t end = 0;

	type->alignment = attributes->alignment ?: 1;
	type->members = members;
	vector_each(field, fields) {
		const struct type *part = field->declarator.type;
		uint64_t bit = place_field(field, attributes->is_packed,
					   type->kind == TYPE_UNION ? 0 : end, type);

		end = MAX(end, bit + (field->is_bit_field ? field->width : 8 * part->size));
		is_unknown |= part->kind == TYPE_UNKNOWN;
		if (end > 8 * MAX_C_SIZE)
			return c_fail(parser, "the type is too large");
		if (!c_nest(parser, type, part))
			return false;
		if (is_member(field))
			members[type->count++] =
				(struct member){ c_keep_name(parser, field->declarator.name), part,
						 bit / 8, bit % 8, .bit_size = field->width };
	}
	type->size = roundup(howmany(end, 8), type->alignment);
	type->is_incomplete = false;
	vector_each(field, fields) {
		if (is_member(field) &&
		    !annotate_member(parser, &field->declarator, type, members++))
			return false;
	}
	if (is_unknown)
		*type = (struct type){ TYPE_UNKNOWN, .name = type->name };
	return true;
}

/* After the closing brace, compilers ignore those in [[...]]. */
static bool parse_trailing_attributes(struct c_parser *parser, struct c_attributes *out)
{
	struct c_attributes ignored = { 0 };

	return c_parse_attributes(parser, c_is_standard_attribute(parser->next) ? &ignored : out);
}

static bool parse_members(struct c_parser *parser, struct c_attributes *attributes,
			  struct type *type)
{
	AUTO(vector_free) c_field_vector fields = { 0 };

	while (!c_accept(parser, "}")) {
		if (!c_skip_assertion(parser) ||
		    (!c_accept(parser, ";") && !parse_fields(parser, &fields)))
			return false;
	}
	if (!type->is_incomplete)
		return c_fail(parser, "'%.60s' is defined inside itself", type->name);
	return parse_trailing_attributes(parser, attributes) &&
	       lay_out(parser, &fields, attributes, type);
}

static bool parse_enumerator(struct c_parser *parser, struct c_number *value)
{
	const struct c_token *name = parser->next;
	struct c_attributes ignored = { 0 };

	if (name->kind != C_TOKEN_NAME)
		return c_fail(parser, "expected a name");
	if (name->symbol->enumerator.size)
		return c_fail(parser, "there is already a constant '%.60s'", name->symbol->text);
	parser->next++;
	value->value++;
	if (!c_parse_attributes(parser, &ignored) ||
	    (c_accept(parser, "=") && !c_parse_constant(parser, value)))
		return false;
	if (value->value == (int)value->value)
		*value = (struct c_number){ value->value, sizeof(int), true };
	name->symbol->enumerator = *value;
	return true;
}

static bool parse_enumerators(struct c_parser *parser, struct c_attributes *attributes,
			      const struct type *base, struct type *type)
{
	AUTO(vector_free) VECTOR(struct enumerator) all = { 0 };
	struct c_number value = { -1, sizeof(int), true };
	__int128 magnitude = 0;

	do {
		const struct c_token *name = parser->next;

		if (all.count && c_token_is(name, "}"))
			break;
		if (!parse_enumerator(parser, &value))
			return false;
		type->is_signed |= value.value < 0;
		magnitude |= value.value < 0 ? ~value.value : value.value;
		vector_push(&all, { c_keep_name(parser, name), (uint64_t)value.value });
	} while (c_accept(parser, ","));
	if (!c_expect(parser, "}") || !parse_trailing_attributes(parser, attributes))
		return false;
	type->size = attributes->is_packed ? 1 : sizeof(int);
	while (type->size < sizeof(long) && magnitude >> (8 * type->size - type->is_signed))
		type->size *= 2;
	if (base) {
		type->size = base->size;
		type->is_signed = base->is_signed;
	}
	vector_each(enumerator, &all)
		enumerator->bits &= UINT64_MAX >> (64 - 8 * type->size);
	type->alignment = type->size;
	type->is_incomplete = false;
	type->count = all.count;
	type->enumerators = memcpy(arena_alloc(parser->arena, all.count * sizeof(*all.items)),
				   all.items, all.count * sizeof(*all.items));
	type->annotation = attributes->is_flag_enum ? &annotation_flags : NULL;
	return true;
}

static enum type_kind kind_of(const char *keyword)
{
	return text_equal(keyword, "enum")    ? TYPE_ENUM
	       : text_equal(keyword, "union") ? TYPE_UNION
					      : TYPE_STRUCT;
}

static struct type *declare(struct c_parser *parser, const char *keyword, const struct c_token *tag)
{
	struct type *type =
		c_keep_type(parser, (struct type){ kind_of(keyword), .is_incomplete = true,
						   .name = c_keep_name(parser, tag) });

	return tag ? tag->symbol->tagged = type : type;
}

static bool find_tag(struct c_parser *parser, const char *keyword, const struct c_token *tag,
		     const struct type **out)
{
	const struct c_names *cast = parser->cast;
	const char *name = tag->symbol->text;

	*out = tag->symbol->tagged;
	if (cast && cast->find && (!*out || (*out)->is_incomplete))
		*out = cast->find(cast->context, keyword, name) ?: *out;
	if (!*out && kind_of(keyword) == TYPE_STRUCT)
		*out = c_standard_struct(name);
	if (!*out && (cast || kind_of(keyword) == TYPE_ENUM))
		return c_fail_at(parser, tag->offset, "there is no %s '%.60s'", keyword, name);
	*out = *out ?: declare(parser, keyword, tag);
	return true;
}

/* As in `enum e : uint8_t`. Before a number, the colon is that of a bit-field. */
static bool parse_enum_base(struct c_parser *parser, const struct type **out)
{
	struct c_declarator base = { 0 };

	if (!c_token_is(parser->next, ":") || !c_starts_type(parser, parser->next + 1))
		return true;

	size_t offset = (++parser->next)->offset;

	if (!c_enter(parser) || !c_leave(parser, c_parse_specifiers(parser, &base)))
		return false;
	*out = base.type;
	return ((base.type->kind == TYPE_INTEGER || base.type->kind == TYPE_CHAR ||
		 base.type->kind == TYPE_BOOL) &&
		base.type->size <= sizeof(long)) ||
	       c_fail_at(parser, offset, "expected an integer type");
}

bool c_parse_tagged(struct c_parser *parser, const struct type **out)
{
	const char *keyword = parser->next++->symbol->text;
	struct c_attributes attributes = { 0 };

	if (!c_parse_attributes(parser, &attributes))
		return false;

	const struct c_token *tag = parser->next->kind == C_TOKEN_NAME ? parser->next++ : NULL;
	const struct type *base = NULL;

	if (kind_of(keyword) == TYPE_ENUM && !parse_enum_base(parser, &base))
		return false;

	struct type *type = tag ? tag->symbol->tagged : NULL;

	if (type && type->kind != TYPE_UNKNOWN && type->kind != kind_of(keyword))
		return c_fail_at(parser, tag->offset, "'%.60s' is no %s", type->name, keyword);
	if (parser->cast || !c_accept(parser, "{"))
		return tag ? find_tag(parser, keyword, tag, out)
			   : c_fail(parser, "expected a name");
	if (type && !type->is_incomplete)
		return c_fail_at(parser, tag->offset, "'%.60s' is defined already", type->name);
	if (kind_of(keyword) == TYPE_ENUM) {
		*out = type = declare(parser, keyword, NULL);
		type->name = c_keep_name(parser, tag);
		if (!parse_enumerators(parser, &attributes, base, type))
			return false;
		if (tag)
			tag->symbol->tagged = type;
		return true;
	}
	*out = type = type ?: declare(parser, keyword, tag);
	return c_enter(parser) && c_leave(parser, parse_members(parser, &attributes, type));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/annotation.h"

#include <sys/param.h>

#include "values/builtin.h"
#include "values/c_sockets.h"
#include "values/c_types.h"
#include "values/decode.h"

enum {
	MAX_RECORDS = 4 /* elements that are structs */
};

const struct type *annotation_apply(const struct annotation *annotation, const struct type *type,
				    struct arena *arena)
{
	struct type *copy = memcpy(arena_alloc(arena, sizeof(*copy)), type, sizeof(*copy));

	copy->target = type->kind == TYPE_POINTER ? type_target(type) : type->target;
	copy->is_from_file = false;
	copy->annotation =
		memcpy(arena_alloc(arena, sizeof(*annotation)), annotation, sizeof(*annotation));
	return copy;
}

struct decoder annotation_wrap(struct compiler *compiler, struct decoder part, decode_fn *decode,
			       const void *data)
{
	if (part.kind == DECODER_MISSING)
		return part;
	return (struct decoder){ DECODER_CUSTOM,
				 .parts = { compile_copy(compiler, &part, sizeof(part)), 1 },
				 .custom = { decode, data } };
}

void annotation_set_name(struct value *out, const struct buffer *text, struct arena *arena)
{
	*out = (struct value){ .kind = VALUE_NAME,
			       .text = { arena_copy(arena, text->bytes, text->length),
					 text->length } };
}

static struct decoder compile_operand(struct compiler *compiler,
				      const struct annotation *annotation,
				      const struct lvalue *value, const struct c_operand *operand)
{
	struct lvalue number;

	if (!operand->name)
		return compile_constant(compiler, (struct value){ .kind = VALUE_UNSIGNED,
								  .integer = operand->constant });
	if (annotation->whole) {
		struct lvalue whole = *value;

		whole.offset -= annotation->offset;
		number = lvalue_member(&whole, &annotation->whole->members[operand->index]);
	} else if (annotation->variables[operand->index].is_parameter || compiler->entry) {
		number = lvalue_of(&annotation->variables[operand->index]);
		number.is_of_parameter = annotation->variables[operand->index].is_parameter;
	} else {
		return decoder_missing("its count is not known until the return");
	}
	if (operand->is_dereferenced)
		number = lvalue_pointee(&number, 0, type_target(number.type));
	/* At a return, the sure loads are those of the entry. */
	if (operand == &annotation->extent.room)
		number.sure_loads = UINT8_MAX;
	return compile_number(compiler, &number);
}

/* A negative constant stands for the same bits of an unsigned number, as -1 for MAP_FAILED. */
static bool test_holds(const struct c_test *test, __int128 number, const struct type *type)
{
	__int128 constant = test->constant;

	if (constant < 0 && !type->is_signed && type->size <= WORD)
		constant += (__int128)1 << 8 * type->size;
	switch (test->comparison) {
	case COMPARE_EQUAL:
	case COMPARE_UNEQUAL:
		return (number == constant) == (test->comparison == COMPARE_EQUAL);
	case COMPARE_LESS:
	case COMPARE_NOT_LESS:
		return (number < constant) == (test->comparison == COMPARE_LESS);
	case COMPARE_GREATER:
	case COMPARE_NOT_GREATER:
		return (number > constant) == (test->comparison == COMPARE_GREATER);
	default:
		return !(number & constant) == (test->comparison == COMPARE_SHARES_NONE);
	}
}

static const char *decode_if(const struct fetched *fetched, const struct decoder *decoder,
			     struct arena *arena, struct value *out)
{
	struct value number = { 0 };

	if (decode_value(fetched, decoder->count, arena, &number) ||
	    !test_holds(decoder->custom.data, number.integer, decoder->count->type))
		return decoder_absent;
	return decode_value(fetched, decoder->parts.items, arena, out);
}

struct decoder annotation_compile_if(struct compiler *compiler, const struct variable *variables,
				     const struct c_test *test, bool wanted, struct decoder decoder)
{
	if (!test->operand.name)
		return decoder;

	struct c_test *kept = compile_copy(compiler, test, sizeof(*test));
	struct decoder number = compile_operand(
		compiler, &(struct annotation){ .variables = variables }, NULL, &test->operand);

	kept->comparison = wanted ? test->comparison : comparison_negated(test->comparison);
	return (struct decoder){ DECODER_CUSTOM,
				 .count = compile_copy(compiler, &number, sizeof(number)),
				 .parts = { compile_copy(compiler, &decoder, sizeof(decoder)), 1 },
				 .custom = { decode_if, kept } };
}

struct decoder annotation_compile_when(struct value_walk *walk, const struct lvalue *value)
{
	const struct annotation *annotation = value->type->annotation;
	struct lvalue inner = *value;

	inner.type = annotation->inner;
	return annotation_compile_if(walk->compiler, annotation->variables, &annotation->when, true,
				     compile_nested(walk, &inner));
}

/* How the factors make a count. */
struct count_rule {
	uint64_t divisor;
	const char *if_negative; /* the reason; with NULL, the text goes on to a zero */
};

static const char *decode_count(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out)
{
	const struct count_rule *rule = decoder->custom.data;
	unsigned __int128 product = 1, room = UINT64_MAX;

	out->kind = VALUE_UNSIGNED;
	vector_each(factor, &decoder->parts) {
		struct value number = { 0 };
		const char *reason = decode_value(fetched, factor, arena, &number);

		out->integer = UP_TO_ZERO;
		if (reason || number.integer < 0)
			return reason ?: rule->if_negative;
		product *= (uint64_t)number.integer;
	}

	const char *reason = decode_length(fetched, decoder, &room);

	out->integer = MIN(MIN(product, room) / rule->divisor, UINT64_MAX);
	return reason;
}

static bool is_character(const struct type *type)
{
	return type->kind == TYPE_CHAR || c_types_is_wide(type);
}

static const struct decoder *compile_count(struct compiler *compiler, const struct lvalue *value,
					   const struct type *element, uint64_t divisor)
{
	const struct annotation *annotation = value->type->annotation;
	const struct c_extent *extent = &annotation->extent;
	struct count_rule rule = { divisor ?: 1, extent->is_output ? decoder_absent
						 : is_character(element)
							 ? NULL
							 : "its count is negative" };
	decoder_vector factors = { 0 };

	if (!extent->factor_count)
		return NULL;
	for (size_t i = 0; i < extent->factor_count; i++)
		vector_push(&factors,
			    compile_operand(compiler, annotation, value, &extent->factors[i]));

	struct decoder count = { DECODER_CUSTOM, .parts = compile_keep(compiler, &factors),
				 .custom = { decode_count,
					     compile_copy(compiler, &rule, sizeof(rule)) } };

	if (extent->room.name) {
		struct decoder room = compile_operand(compiler, annotation, value, &extent->room);

		count.count = compile_copy(compiler, &room, sizeof(room));
	}
	return compile_copy(compiler, &count, sizeof(count));
}

/* As argv is. */
static const char *decode_until_null(const struct fetched *fetched, const struct decoder *decoder,
				     struct arena *arena, struct value *out)
{
	const char *reason = decode_value(fetched, decoder->parts.items, arena, out);

	for (size_t i = 0; !reason && i < out->parts.count; i++) {
		if (out->parts.items[i].kind == VALUE_POINTER && !out->parts.items[i].integer) {
			out->parts.count = i;
			out->is_cut = false;
			out->full_length = 0;
		}
	}
	return reason;
}

static struct decoder compile_contents(struct value_walk *walk, const struct lvalue *value,
				       struct lvalue first, struct decoder counted)
{
	const struct c_extent *extent = &value->type->annotation->extent;
	const struct type *element = first.type;
	bool is_fixed = extent->factor_count == 1 && !extent->factors[0].name;
	uint64_t most = is_fixed ? extent->factors[0].constant : UINT64_MAX;
	bool is_bytes =
		element->kind == TYPE_VOID || (element->kind == TYPE_INTEGER && element->size == 1);

	counted.count = compile_count(
		walk->compiler, value, element,
		extent->counts_bytes && !c_sockets_is_address(element) ? element->size : 1);
	if (c_sockets_is_address(element))
		return c_sockets_compile(walk, &first, counted.count);
	if (is_character(element) || (is_bytes && (counted.count || extent->ends_at_zero))) {
		counted.ends_at_zero = extent->ends_at_zero || (is_fixed && !is_bytes);
		first.type = is_bytes ? builtin_bytes() : element;
		return compile_text(walk, &first, most, counted);
	}
	if (element->kind == TYPE_VOID || element->kind == TYPE_FUNCTION)
		return compile_plain(walk, value);
	if (extent->ends_at_zero && element->kind == TYPE_POINTER) {
		counted.is_cut = !counted.count;
		return annotation_wrap(walk->compiler,
				       compile_elements(walk, &first, MAX_SLICE_ELEMENTS, counted),
				       decode_until_null, NULL);
	}
	if (!counted.count)
		return compile_nested(walk, &first);
	return compile_elements(walk, &first,
				MIN(most, type_is_scalar(element) ? MAX_ELEMENTS : MAX_RECORDS),
				counted);
}

struct decoder annotation_compile_extent(struct value_walk *walk, const struct lvalue *value)
{
	const struct c_extent *extent = &value->type->annotation->extent;
	struct lvalue first = *value;

	first.type = value->type->target;
	if (value->type->kind == TYPE_ARRAY)
		return compile_contents(walk, value, first, (struct decoder){ 0 });

	struct decoder address = compile_scalar(walk, value);

	if (address.kind == DECODER_MISSING ||
	    (extent->is_output && !extent->is_input && !walk->compiler->entry))
		return address;

	struct decoder contents =
		compile_contents(walk, value, lvalue_pointee(value, 0, first.type),
				 (struct decoder){ .pointer = address.bytes });

	if (contents.kind == DECODER_MISSING || contents.kind == DECODER_TEXT)
		return contents;
	return compile_unless_zero(walk->compiler, address, contents,
				   (struct value){ .kind = VALUE_POINTER });
}

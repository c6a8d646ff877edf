// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/compile.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/builtin.h"
#include "values/c_types.h"
#include "values/global_names.h"
#include "values/library_types.h"
#include "values/spans.h"

enum {
	MAX_VALUE_DEPTH = 6
};

void *compile_copy(struct compiler *compiler, const void *items, size_t size)
{
	return size ? memcpy(arena_alloc(compiler->arena, size), items, size) : NULL;
}

bool compile_spans(struct value_walk *walk, const struct lvalue *value, uint64_t offset,
		   uint64_t size, struct fetch_spans *out)
{
	return !(walk->reason = spans_compile(walk->compiler, value, offset, size, out));
}

struct decoder compile_scalar(struct value_walk *walk, const struct lvalue *value)
{
	const struct type *type = value->type;
	struct decoder decoder = { DECODER_SCALAR, .type = type, .bit_offset = value->bit_offset,
				   .bit_size = value->bit_size, .is_hex = builtin_is_hex(type) };
	uint64_t size =
		value->bit_size ? howmany(value->bit_offset + value->bit_size, 8u) : type->size;

	walk->scalars_left--;
	if (!compile_spans(walk, value, 0, MIN(size, 2 * WORD), &decoder.bytes))
		return decoder_missing(walk->reason);
	if (!size || size > 2 * WORD ||
	    (type->kind == TYPE_FLOAT && !type->is_long_double && size != 4 && size != 8))
		return decoder_missing("its format is not known");
	return decoder;
}

static bool is_character(const struct type *type)
{
	return type->kind == TYPE_CHAR && type->size == 1;
}

/* A character more than the limit tells whether there is more. */
struct decoder compile_text(struct value_walk *walk, const struct lvalue *first, uint64_t most,
			    struct decoder decoder)
{
	size_t unit = c_types_is_wide(first->type) ? first->type->size : 1;
	size_t limit = MIN(walk->compiler->string_limit, MAX_STRING_LENGTH / unit - (unit > 1));
	bool is_counted = decoder.length.count || decoder.count;
	struct lvalue text = *first;

	text.is_c_string = !is_counted && unit == 1;
	decoder.type = unit > 1 ? first->type : NULL;
	walk->scalars_left--;
	decoder.kind = DECODER_TEXT;
	decoder.limit = limit;
	if (!compile_spans(walk, &text, 0, MIN(most, limit + !is_counted) * unit, &decoder.bytes))
		return decoder_missing(walk->reason);
	return decoder;
}

struct decoder compile_elements(struct value_walk *walk, const struct lvalue *first, uint64_t count,
				struct decoder decoder)
{
	struct lvalue element = *first;
	decoder_vector parts = { 0 };

	for (; parts.count < count && walk->scalars_left > 0; element.offset += element.type->size)
		vector_push(&parts, compile_nested(walk, &element));
	decoder.kind = DECODER_ARRAY;
	decoder.tells_length = walk->compiler->is_pretty;
	decoder.parts = compile_keep(walk->compiler, &parts);
	return decoder;
}

static struct decoder compile_counted(struct value_walk *walk, const struct lvalue *first,
				      const struct lvalue *count, uint64_t most)
{
	struct decoder number = compile_number(walk->compiler, count);

	if (number.kind == DECODER_MISSING)
		return number;

	struct decoder decoder = { .count = compile_copy(walk->compiler, &number, sizeof(number)),
				   .ends_at_zero = first->type != builtin_bytes() };

	if (is_character(first->type))
		return compile_text(walk, first, most, decoder);
	return compile_elements(walk, first, MAX_ELEMENTS, decoder);
}

static struct decoder compile_array(struct value_walk *walk, const struct lvalue *value)
{
	struct lvalue first = *value;
	size_t count = value->type->count;

	first.type = value->type->target;
	first.count = NULL;
	if (value->count)
		return compile_counted(walk, &first, value->count, UINT64_MAX);
	if (first.type == builtin_bytes()) {
		struct lvalue all = lvalue_number(builtin_type("u64"), (int64_t)count);

		return compile_counted(walk, &first, &all, count);
	}
	if (is_character(first.type))
		return compile_text(walk, &first, count ?: UINT64_MAX, (struct decoder){ 0 });

	struct decoder decoder =
		compile_elements(walk, &first, MIN(count, MAX_ELEMENTS), (struct decoder){ 0 });

	decoder.is_cut = decoder.parts.count < count || !count;
	return decoder;
}

static struct decoder compile_sequence(struct value_walk *walk, const struct lvalue *value)
{
	const struct sequence *sequence = &value->type->sequence;
	struct lvalue first = lvalue_pointee(value, sequence->pointer_offset, sequence->element);
	struct decoder decoder = { .is_length_end = value->is_length_end };

	if (!compile_spans(walk, value, sequence->length_offset, WORD, &decoder.length) ||
	    (value->is_length_end &&
	     !compile_spans(walk, value, sequence->pointer_offset, WORD, &decoder.pointer)))
		return decoder_missing(walk->reason);
	if (sequence->is_text)
		return compile_text(walk, &first, UINT64_MAX, decoder);

	/* Only the scalars of a slice are worth what they cost. */
	bool is_flat = !type_has_members(first.type) && first.type->kind != TYPE_ARRAY;

	return compile_elements(walk, &first, is_flat ? MAX_SLICE_ELEMENTS : 2, decoder);
}

/* Two base classes may have members of one name, which the keys of JSON must not. */
static const char *distinct_name(struct value_walk *walk, const decoder_vector *others,
				 const char *name)
{
	vector_each(other, others) {
		if (text_equal(other->name, name)) {
			AUTO(free) char *numbered = string_format("%s#%zu", name, others->count);

			return compile_copy(walk->compiler, numbered, strlen(numbered) + 1);
		}
	}
	return name;
}

static bool is_worth_showing(const struct member *member)
{
	const struct type *type = member->type;

	if (!type_has_members(type))
		return member->name && !member->is_artificial;
	return type->count || type->is_incomplete || type->sequence.element;
}

/* Base classes and anonymous members are shown as part of what has them. */
static bool add_members(struct value_walk *walk, const struct lvalue *value, decoder_vector *out)
{
	bool was_in_union = walk->is_in_union, has_all = true;

	walk->is_in_union |= value->type->kind == TYPE_UNION;
	for (size_t i = 0; i < value->type->count && has_all; i++) {
		const struct member *member = &value->type->members[i];
		struct lvalue part = lvalue_member(value, member);

		if (!is_worth_showing(member))
			continue;
		has_all = walk->scalars_left > 0;
		if (has_all && !member->name) {
			has_all = add_members(walk, &part, out);
		} else if (has_all) {
			struct decoder decoder = compile_nested(walk, &part);

			decoder.name = distinct_name(walk, out, member->name);
			vector_push(out, decoder);
		}
	}
	walk->is_in_union = was_in_union;
	return has_all;
}

struct decoder compile_struct(struct value_walk *walk, const struct lvalue *value)
{
	struct decoder decoder = { .kind = DECODER_STRUCT };
	decoder_vector parts = { 0 };

	if (value->type->is_incomplete)
		return decoder_missing("its type is only declared");
	decoder.is_cut = !add_members(walk, value, &parts);
	decoder.parts = compile_keep(walk->compiler, &parts);
	return decoder;
}

static struct decoder compile_pointer(struct value_walk *walk, const struct lvalue *value)
{
	const struct type *target = type_target(value->type);
	struct lvalue pointee = lvalue_pointee(value, 0, target);
	struct decoder address;

	if (walk->is_in_union || pointee.location.pieces[0].kind == PIECE_MISSING)
		return compile_scalar(walk, value);
	if (value->type->is_reference &&
	    (target->sequence.element || (type_is_scalar(target) && target->kind != TYPE_WORD)))
		return compile_nested(walk, &pointee);
	address = compile_scalar(walk, value);
	address.is_function = target->kind == TYPE_FUNCTION;
	/* A global of no size has the address of the next one. */
	if (type_is_aggregate(target) && !target->is_incomplete && !target->size)
		return address;
	if (!is_character(target) || address.kind == DECODER_MISSING)
		return global_names_compile(walk->compiler, address);
	return compile_text(walk, &pointee, UINT64_MAX,
			    (struct decoder){ .pointer = address.bytes });
}

struct decoder compile_plain(struct value_walk *walk, const struct lvalue *value)
{
	if (value->type->sequence.element && !walk->is_in_union)
		return compile_sequence(walk, value);
	switch (value->type->kind) {
	case TYPE_UNKNOWN:
	case TYPE_TAGGED_UNION:
	case TYPE_FUNCTION:
		return decoder_missing("its type is not understood");
	case TYPE_VOID:
		return (struct decoder){ .kind = DECODER_STRUCT };
	case TYPE_STRUCT:
	case TYPE_UNION:
		return compile_struct(walk, value);
	case TYPE_ARRAY:
		return compile_array(walk, value);
	case TYPE_POINTER:
		return compile_pointer(walk, value);
	default:
		return compile_scalar(walk, value);
	}
}

struct decoder compile_nested(struct value_walk *walk, const struct lvalue *value)
{
	if (walk->depth == MAX_VALUE_DEPTH) {
		walk->scalars_left--;
		return decoder_missing("nested too deeply");
	}
	walk->depth++;

	struct decoder decoder;

	if (walk->is_in_union || !library_types_compile(walk, value, &decoder))
		decoder = compile_plain(walk, value);
	walk->depth--;
	if (decoder.kind != DECODER_STRUCT && decoder.kind != DECODER_ARRAY)
		return decoder;
	for (size_t i = 0; i < decoder.parts.count; i++) {
		if (decoder.parts.items[i].kind != DECODER_MISSING)
			return decoder;
	}
	return decoder.parts.count && !decoder.length.count
		       ? decoder_missing(decoder.parts.items[0].reason)
		       : decoder;
}

struct decoder compile_constant(struct compiler *compiler, struct value value)
{
	return (struct decoder){ DECODER_CONSTANT,
				 .constant = compile_copy(compiler, &value, sizeof(value)) };
}

struct decoder compile_choice(struct compiler *compiler, struct decoder selector,
			      const struct choice *choices, size_t count)
{
	if (selector.kind == DECODER_MISSING)
		return selector;
	selector.is_number = true;
	return (struct decoder){
		DECODER_CHOICE, .count = compile_copy(compiler, &selector, sizeof(selector)),
		.choices = { compile_copy(compiler, choices, count * sizeof(*choices)), count }
	};
}

struct decoder compile_unless_zero(struct compiler *compiler, struct decoder selector,
				   struct decoder decoder, struct value otherwise)
{
	const struct choice choices[] = { { 0, 0, compile_constant(compiler, otherwise) },
					  { 1, ANY_TAG, decoder } };

	return compile_choice(compiler, selector, choices, COUNT_OF(choices));
}

struct decoders compile_keep(struct compiler *compiler, decoder_vector *decoders)
{
	struct decoders kept = {
		compile_copy(compiler, decoders->items, decoders->count * sizeof(struct decoder)),
		decoders->count,
	};

	vector_free(decoders);
	return kept;
}

struct fetch_plan compile_finish(struct compiler *compiler)
{
	struct fetch_plan fetch_plan = {
		.fetches = compile_copy(compiler, compiler->fetches.items,
					compiler->fetches.count * sizeof(struct guarded_fetch)),
		.fetch_count = compiler->fetches.count,
		.shown = compile_keep(compiler, &compiler->shown),
		.tested = compile_keep(compiler, &compiler->tested),
		.after = compile_keep(compiler, &compiler->after),
		.needs_entry = compiler->needs_entry,
	};

	vector_free(&compiler->fetches);
	return fetch_plan;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_lengths.h"

#include <sys/param.h>

#include "dwarf/class_info.h"
#include "values/decode.h"

/* Works out a length from an object's members, which are numbers. False if they disagree. */
typedef bool length_fn(const uint64_t *members, uint64_t element_size, uint64_t *out);

static bool elements_between(uint64_t from, uint64_t to, uint64_t size, uint64_t *out)
{
	*out = (to - from) / size;
	return to >= from && (to - from) % size == 0;
}

static bool range_length(const uint64_t *members, uint64_t element_size, uint64_t *out)
{
	return elements_between(members[0], members[1], element_size, out);
}

static bool bits_length(const uint64_t *members, uint64_t element_size, uint64_t *out)
{
	uint64_t words;

	if (!range_length(members, element_size, &words))
		return false;
	*out = words * 8 * element_size + members[2];
	return members[2] < 8 * element_size;
}

/* It is the rest of the first block, the start of the last, and the full blocks between. */
static bool deque_length(const uint64_t *members, uint64_t element_size, uint64_t *out)
{
	enum {
		BLOCK_BYTES = 512
	};
	uint64_t per_block = MAX(BLOCK_BYTES / element_size, 1), head, tail, steps;

	if (!elements_between(members[0], members[1], element_size, &head) ||
	    !elements_between(members[4], members[3], element_size, &tail) ||
	    !elements_between(members[2], members[5], WORD, &steps))
		return false;
	*out = steps * per_block + head + tail - per_block;
	return head <= per_block && tail < per_block && (steps || head + tail >= per_block);
}

struct length_formula {
	size_t member_count;
	length_fn *apply;
};

static const struct length_formula formulas[CXX_KINDS] = {
	[CXX_RANGE] = { 2, range_length },
	[CXX_RANGE_OF_BITS] = { 3, bits_length },
	[CXX_DEQUE] = { 6, deque_length },
};

static const char *decode_formula(const struct fetched *fetched, const struct decoder *decoder,
				  struct arena *arena, struct value *out)
{
	const struct length_formula *formula = decoder->custom.data;
	uint64_t members[MAX_LAYOUT_MEMBERS] = { 0 }, length;

	for (size_t i = 0; i < decoder->parts.count; i++) {
		struct value member = { 0 };
		const char *reason =
			decode_value(fetched, &decoder->parts.items[i], arena, &member);

		if (reason)
			return reason;
		members[i] = (uint64_t)member.integer;
	}
	if (!formula->apply(members, decoder->type->size, &length))
		return "its bounds are not valid";
	*out = (struct value){ .kind = VALUE_UNSIGNED, .integer = length };
	return NULL;
}

const struct type *cxx_element_type(const struct cxx_object *object)
{
	const struct type *pointer = object->members[0].type;
	const struct type *element =
		pointer->kind == TYPE_POINTER ? class_definition(type_target(pointer)) : NULL;

	return element && element->size ? element : NULL;
}

static bool compile_count(struct value_walk *walk, const struct cxx_object *object,
			  const struct member *member, struct decoder *out)
{
	struct lvalue count = lvalue_member(&object->whole, member);

	if (count.type->kind != TYPE_INTEGER)
		return false;
	*out = compile_number(walk->compiler, &count);
	return true;
}

static bool compile_formula(struct value_walk *walk, const struct cxx_object *object,
			    struct decoder *out)
{
	const struct length_formula *formula = &formulas[object->kind];
	AUTO(vector_free) decoder_vector parts = { 0 };

	if (!cxx_element_type(object))
		return false;
	for (size_t i = 0; i < formula->member_count; i++) {
		struct lvalue member = cxx_member(object, i);

		*out = compile_number(walk->compiler, &member);
		if (out->kind == DECODER_MISSING)
			return true;
		vector_push(&parts, *out);
	}
	*out = (struct decoder){ DECODER_CUSTOM, .type = cxx_element_type(object),
				 .parts = compile_keep(walk->compiler, &parts),
				 .custom = { decode_formula, formula } };
	return true;
}

/*
 * One byte of libc++'s string has the size of short text in seven bits, and in the eighth whether
 * the text is long. Older versions do not declare these as bit-fields. The flag is the bit at the
 * object's edge: its first, or in the alternate layout its last.
 */
static bool find_short_size(const struct cxx_object *object, struct member *size,
			    struct member *is_long)
{
	bool is_alternate = object->members[3].offset > object->members[2].offset;

	*size = *is_long = object->members[3];
	if (size->type->kind != TYPE_INTEGER || size->type->size != 1 ||
	    object->members[1].type->kind != TYPE_INTEGER ||
	    object->members[2].type->kind != TYPE_ARRAY ||
	    (size->bit_size && (size->bit_size != 7 || size->bit_offset != !is_alternate)))
		return false;
	size->bit_size = 7;
	size->bit_offset = !is_alternate;
	is_long->bit_size = 1;
	is_long->bit_offset = is_alternate ? 7 : 0;
	return true;
}

static bool compile_short_length(struct value_walk *walk, const struct cxx_object *object,
				 struct decoder *out)
{
	struct choice forms[] = { { 0, 0, { 0 } }, { 1, 1, { 0 } } };
	struct member size, is_long;

	if (!find_short_size(object, &size, &is_long) ||
	    !compile_count(walk, object, &is_long, out) ||
	    !compile_count(walk, object, &size, &forms[0].decoder) ||
	    !compile_count(walk, object, &object->members[1], &forms[1].decoder))
		return false;
	*out = compile_choice(walk->compiler, *out, forms, COUNT_OF(forms));
	return true;
}

bool cxx_find_extent(const struct cxx_object *object, uint64_t *out)
{
	return class_value_argument(object->whole.type, 0, out) && *out != UINT64_MAX;
}

bool cxx_compile_length(struct value_walk *walk, const struct cxx_object *object,
			struct decoder *out)
{
	uint64_t extent;

	switch (object->kind) {
	case CXX_SIZED:
		return compile_count(walk, object, &object->members[0], out);
	case CXX_COUNTED:
	case CXX_COUNTED_BITS:
		return compile_count(walk, object, &object->members[1], out);
	case CXX_SHORT_STRING:
		return compile_short_length(walk, object, out);
	case CXX_ARRAY:
	case CXX_FIXED_SPAN:
		if (!cxx_find_extent(object, &extent))
			return false;
		*out = compile_constant(walk->compiler, (struct value){ .kind = VALUE_UNSIGNED,
									.integer = extent });
		return true;
	default:
		return formulas[object->kind].apply && compile_formula(walk, object, out);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_containers.h"

#include <sys/param.h>

#include "values/builtin.h"
#include "values/c_types.h"
#include "values/cxx_lengths.h"

/* Only scalars are cheap to read. */
enum {
	MAX_COMPOUND_ELEMENTS = 4,
	MAX_INNER_COMPOUND_ELEMENTS = 2,
};

/* Text or elements from `first` on, as many as `length` says, and `most` at the most. */
static struct decoder compile_run(struct value_walk *walk, const struct cxx_object *object,
				  const struct lvalue *first, struct decoder length, uint64_t most)
{
	const struct type *element = first->type;
	struct decoder run = { .count = compile_copy(walk->compiler, &length, sizeof(length)) };

	if (length.kind == DECODER_MISSING)
		return length;
	if (element->size == 1 ? object->is_string || element->kind == TYPE_CHAR
			       : c_types_is_wide(element))
		return compile_text(walk, first, most, run);
	if (type_is_scalar(element))
		return compile_elements(walk, first, MIN(most, MAX_SLICE_ELEMENTS), run);
	return compile_elements(
		walk, first,
		MIN(most, walk->depth > 1 ? MAX_INNER_COMPOUND_ELEMENTS : MAX_COMPOUND_ELEMENTS),
		run);
}

static struct lvalue first_apart(const struct cxx_object *object)
{
	struct lvalue pointer = cxx_member(object, 0);

	return lvalue_pointee(&pointer, 0, cxx_element_type(object));
}

static bool compile_apart(struct value_walk *walk, const struct cxx_object *object,
			  struct decoder *out)
{
	struct lvalue first;

	if (!cxx_first_element(object, &first) || !cxx_compile_length(walk, object, out))
		return false;
	*out = compile_run(walk, object, &first, *out,
			   out->kind == DECODER_CONSTANT ? (uint64_t)out->constant->integer
							 : UINT64_MAX);
	return true;
}

static bool compile_short_string(struct value_walk *walk, const struct cxx_object *object,
				 struct decoder *out)
{
	if (!cxx_element_type(object) || !cxx_compile_length(walk, object, out))
		return false;
	if (out->kind == DECODER_MISSING)
		return true;

	struct choice forms[] = { out->choices.items[0], out->choices.items[1] };
	struct lvalue in_place = cxx_member(object, 2), apart = first_apart(object);
	uint64_t capacity = in_place.type->count;

	in_place.type = apart.type;
	forms[0].decoder = compile_run(walk, object, &in_place, forms[0].decoder, capacity);
	walk->scalars_left++; /* only one of the two is shown */
	forms[1].decoder = compile_run(walk, object, &apart, forms[1].decoder, UINT64_MAX);
	*out = compile_choice(walk->compiler, *out->count, forms, COUNT_OF(forms));
	return true;
}

/* gcc may leave the template arguments out, but libstdc++'s members leave no doubt. */
static bool is_of_bools(const struct cxx_object *object)
{
	const struct type *element = type_argument(object->whole.type, 0);

	return object->kind == CXX_RANGE_OF_BITS || (element && element->kind == TYPE_BOOL);
}

static bool compile_bits(struct value_walk *walk, const struct cxx_object *object,
			 struct decoder *out)
{
	struct lvalue pointer = cxx_member(object, 0);
	struct lvalue bit = lvalue_pointee(&pointer, 0, builtin_type("bool"));
	decoder_vector bits = { 0 };
	struct decoder length;

	if (!is_of_bools(object) || !cxx_element_type(object) ||
	    !cxx_compile_length(walk, object, &length))
		return false;
	for (bit.bit_size = 1; bits.count < MAX_SLICE_ELEMENTS; bit.bit_offset++)
		vector_push(&bits, compile_number(walk->compiler, &bit));
	walk->scalars_left--;
	*out = (struct decoder){ DECODER_ARRAY, .parts = compile_keep(walk->compiler, &bits),
				 .count = compile_copy(walk->compiler, &length, sizeof(length)) };
	return true;
}

static bool compile_size(struct value_walk *walk, const struct cxx_object *object,
			 struct decoder *out)
{
	struct decoder size;

	if (!cxx_compile_length(walk, object, &size))
		return false;
	size.name = "size";
	walk->scalars_left--;
	*out = (struct decoder){
		DECODER_STRUCT, .parts = { compile_copy(walk->compiler, &size, sizeof(size)), 1 }
	};
	return true;
}

/* An array of no elements has something else in their place. */
static bool compile_in_place(struct value_walk *walk, const struct cxx_object *object,
			     struct decoder *out)
{
	struct lvalue elements = cxx_member(object, 0);
	uint64_t extent;

	if (!cxx_find_extent(object, &extent) ||
	    (extent && (elements.type->kind != TYPE_ARRAY || elements.type->count != extent)))
		return false;
	*out = extent ? compile_plain(walk, &elements) : (struct decoder){ .kind = DECODER_ARRAY };
	return true;
}

bool cxx_first_element(const struct cxx_object *object, struct lvalue *out)
{
	if (object->kind == CXX_ARRAY && object->members[0].type->kind == TYPE_ARRAY) {
		*out = cxx_member(object, 0);
		out->type = out->type->target;
		return true;
	}
	if ((object->kind != CXX_COUNTED && object->kind != CXX_RANGE &&
	     object->kind != CXX_FIXED_SPAN) ||
	    !cxx_element_type(object))
		return false;
	*out = first_apart(object);
	return true;
}

bool cxx_compile_container(struct value_walk *walk, const struct cxx_object *object,
			   struct decoder *out)
{
	switch (object->kind) {
	case CXX_COUNTED:
	case CXX_RANGE:
	case CXX_FIXED_SPAN:
		return compile_apart(walk, object, out);
	case CXX_SHORT_STRING:
		return compile_short_string(walk, object, out);
	case CXX_COUNTED_BITS:
	case CXX_RANGE_OF_BITS:
		return compile_bits(walk, object, out);
	case CXX_ARRAY:
		return compile_in_place(walk, object, out);
	default:
		return compile_size(walk, object, out);
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_tuples.h"

#include "base/text.h"
#include "dwarf/class_info.h"

enum {
	MAX_TUPLE_SIZE = 32
};

struct tuple_elements {
	struct member items[MAX_TUPLE_SIZE];
	size_t count;
};

/* An element of an empty class may be a base of its holder, and no member. */
static bool add_element(const struct member *holder, struct tuple_elements *out)
{
	struct member element = { .type = type_argument(holder->type, 0) };
	uint64_t index;

	if (!class_value_argument(holder->type, 0, &index) || index >= MAX_TUPLE_SIZE ||
	    out->items[index].type ||
	    (!cxx_find_member(holder->type, "_M_head_impl __value_", &element) &&
	     (!element.type || holder->type->size > 1)))
		return false;
	element.offset += holder->offset;
	out->items[index] = element;
	out->count++;
	return true;
}

/* Each element is held by a base class, which has its index for a template argument. */
static bool add_elements(const struct member *whole, struct tuple_elements *out)
{
	if (whole->type->kind != TYPE_STRUCT || whole->type->is_incomplete)
		return false;
	if (cxx_is_named(whole->type, "_Head_base __tuple_leaf"))
		return add_element(whole, out);
	for (size_t i = 0; i < whole->type->count; i++) {
		struct member part = whole->type->members[i];

		part.offset += whole->offset;
		if ((part.name && !text_equal(part.name, "__base_")) || !add_elements(&part, out))
			return false;
	}
	return true;
}

static bool find_elements(const struct member *tuple, struct tuple_elements *out)
{
	*out = (struct tuple_elements){ 0 };
	if (!add_elements(tuple, out))
		return false;
	for (size_t i = 0; i < out->count; i++) {
		if (!out->items[i].type)
			return false;
	}
	return out->count;
}

bool cxx_tuple_head(const struct member *tuple, struct member *out)
{
	struct tuple_elements elements;

	if (!find_elements(tuple, &elements))
		return false;
	*out = elements.items[0];
	return true;
}

static struct decoder compile_members(struct value_walk *walk, const struct lvalue *whole,
				      const struct member *members, size_t count)
{
	decoder_vector parts = { 0 };

	while (parts.count < count && walk->scalars_left > 0) {
		struct lvalue part = lvalue_member(whole, &members[parts.count]);

		vector_push(&parts, compile_nested(walk, &part));
	}

	struct decoder tuple = { DECODER_ARRAY, .is_tuple = true, .is_cut = parts.count < count };

	tuple.parts = compile_keep(walk->compiler, &parts);
	return tuple;
}

bool cxx_compile_tuple(struct value_walk *walk, const struct cxx_object *object,
		       struct decoder *out)
{
	struct tuple_elements elements;

	if (!find_elements(&(struct member){ .type = object->whole.type }, &elements))
		return false;
	*out = compile_members(walk, &object->whole, elements.items, elements.count);
	return true;
}

/* Its members have names that any class might, so it may have no others. */
bool cxx_compile_pair(struct value_walk *walk, const struct cxx_object *object, struct decoder *out)
{
	const struct type *type = object->whole.type;
	size_t count = 0;

	for (size_t i = 0; i < type->count; i++)
		count += type->members[i].name || type->members[i].type->count;
	if (count != 2 || !type_argument(type, 1))
		return false;
	*out = compile_members(walk, &object->whole, object->members, count);
	return true;
}

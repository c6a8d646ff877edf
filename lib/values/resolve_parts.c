// SPDX-License-Identifier: GPL-2.0-or-later
/* Members, elements, and what pointers lead to. */
#include "dwarf/class_info.h"
#include "values/builtin.h"
#include "values/cxx_types.h"
#include "values/lengths.h"
#include "values/member_search.h"
#include "values/resolver.h"
#include "values/rust_layouts.h"
#include "values/variant_values.h"

enum {
	MAX_POINTERS_FOLLOWED = 4
};

static struct lvalue raw_memory(const struct lvalue *address, int64_t offset)
{
	struct lvalue memory = lvalue_pointee(address, 0, builtin_untyped());

	path_add(&memory.location.pieces[0].path, offset);
	memory.is_raw = true;
	return memory;
}

bool resolver_load(struct resolver *resolver, int64_t offset, struct lvalue *value)
{
	if (!resolver_is_address(value->type))
		return fail(resolver->err, "%s is not a pointer", resolver_type_name(value->type));
	*value = raw_memory(value, offset);
	return true;
}

/* What a smart pointer points to, or what an optional holds. */
static bool enter_wrapper(const struct resolver *resolver, struct lvalue *value)
{
	struct lvalue inner;

	if (!type_has_members(value->type) ||
	    (!cxx_types_pointer(value, &inner) && !rust_layouts_pointee(value, &inner) &&
	     !variant_values_optional(value, resolver->arena, &inner)))
		return false;
	*value = inner;
	return true;
}

static bool find_first_element(const struct lvalue *whole, struct lvalue *out)
{
	const struct sequence *sequence = &whole->type->sequence;
	struct rust_run run;

	if (sequence->element) {
		*out = lvalue_pointee(whole, sequence->pointer_offset, sequence->element);
		return true;
	}
	if (!type_has_members(whole->type))
		return false;
	if (!rust_layouts_run(whole, &run))
		return cxx_types_first_element(whole, out);
	*out = run.first;
	return true;
}

/* Of a slice, a string or a container, whose length is known only when the probe is hit. */
static bool select_bounded(const struct resolver *resolver, uint64_t index, struct lvalue *value)
{
	struct lvalue element, length;

	if (!find_first_element(value, &element) ||
	    !lengths_of(value, resolver->request->limits, resolver->arena, &length))
		return false;
	element.offset += index * element.type->size;
	lvalue_require(&element, &length, index + 1, "past the end", resolver->arena);
	*value = element;
	return true;
}

bool resolver_element(struct resolver *resolver, int64_t index, struct lvalue *value)
{
	const struct type *type = value->type;

	if (type->kind == TYPE_ARRAY) {
		/* An array of one element at the end of a struct is longer than it says. */
		if (index < 0 || (type->count > 1 && (uint64_t)index >= type->count))
			return fail(resolver->err, "the array has no element %jd", (intmax_t)index);
		value->type = type->target;
		value->offset += index * type->target->size;
		return true;
	}
	if (select_bounded(resolver, index, value))
		return index >= 0 || fail(resolver->err, "%s has no element %jd",
					  resolver_type_name(type), (intmax_t)index);

	struct lvalue first;

	if (type->kind == TYPE_POINTER && type_target(type)->kind != TYPE_VOID)
		first = lvalue_pointee(value, 0, class_definition(type_target(type)));
	else if (resolver_is_address(type))
		first = raw_memory(value, 0);
	else if (!cxx_types_pointer(value, &first))
		return fail(resolver->err, "%s is not a pointer or an array",
			    resolver_type_name(type));
	path_add(&first.location.pieces[0].path, index * first.type->size);
	*value = first;
	return true;
}

/* Where a wrapper's plain form is not shown, a C++ reference to it takes no star of its own. */
bool resolver_dereference(struct resolver *resolver, struct lvalue *value)
{
	struct lvalue referent = *value;

	if (class_is_reference(value->type) &&
	    (resolver->is_condition || resolver->request->is_pretty))
		lvalue_follow_reference(&referent);
	if (!enter_wrapper(resolver, &referent))
		return resolver_element(resolver, 0, value);
	*value = referent;
	return true;
}

static bool fail_member(struct resolver *resolver, const struct type *type, const char *name)
{
	AUTO(known_names_free) struct known_names known = { 0 };

	member_search_list(type, &known);
	variant_values_list(type, &known);
	if (!known.count)
		return fail(resolver->err, "no members of %s are known", resolver_type_name(type));
	return fail(resolver->err, "%s has no member '%s' (known: %s)", resolver_type_name(type),
		    name, known_names_text(&known));
}

/* A wrapper's own members come first. */
bool resolver_member(struct resolver *resolver, const char *name, struct lvalue *value)
{
	for (int i = 0; i < MAX_POINTERS_FOLLOWED; i++) {
		if (member_search(value, name, resolver->arena) ||
		    variant_values_select(value, name, resolver->arena))
			return true;
		if (value->type->kind == TYPE_POINTER)
			*value = lvalue_pointee(value, 0, type_target(value->type));
		else if (!enter_wrapper(resolver, value))
			break;
	}
	return fail_member(resolver, class_definition(value->type), name);
}

bool resolver_take_address(struct resolver *resolver, const struct type *type, struct lvalue *value)
{
	struct piece piece = lvalue_piece(value, 0);

	if (piece.kind != PIECE_MISSING && (piece.kind != PIECE_MEMORY || value->bit_size ||
					    (piece.path.index.scale && !piece.path.loads)))
		return fail(resolver->err, "the value has no address here");
	path_add(&piece.path, value->offset - piece.offset);
	if (piece.kind == PIECE_MEMORY)
		piece.kind = PIECE_VALUE;
	*value = (struct lvalue){ type,
				  location_of(piece),
				  .sure_loads = value->sure_loads,
				  .is_of_parameter = value->is_of_parameter,
				  .precondition = value->precondition,
				  .base_offset = value->base_offset };
	return true;
}

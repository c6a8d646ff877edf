// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_pointers.h"

#include "base/text.h"
#include "dwarf/class_info.h"
#include "values/cxx_rtti.h"
#include "values/cxx_tuples.h"

/* Of a class that is shown in place of its address. */
enum {
	MAX_FOLLOWED_SIZE = 128,
	MAX_FOLLOWED_DEPTH = 2,
};

/* It has virtual functions, and so may be part of another; or it is a library's. */
static bool has_hidden_members(const struct type *type)
{
	for (size_t i = 0; i < type->count; i++) {
		const struct member *member = &type->members[i];

		if (member->name ? member->is_artificial || text_starts(member->name, "_M_") ||
					   text_starts(member->name, "__")
				 : member->type->is_incomplete || has_hidden_members(member->type))
			return true;
	}
	return false;
}

static bool is_worth_following(const struct value_walk *walk, const struct type *type)
{
	return type->kind == TYPE_STRUCT && type->count && type->size <= MAX_FOLLOWED_SIZE &&
	       walk->depth <= MAX_FOLLOWED_DEPTH && !has_hidden_members(type);
}

/* The target of a pointer that may be to an array, or have a deleter of its own, is not shown. */
static bool owns_one_object(const struct cxx_object *object)
{
	const struct type *target = type_argument(object->whole.type, 0);
	const struct type *deleter = type_argument(object->whole.type, 1);

	return target && target->kind != TYPE_ARRAY && target->kind != TYPE_CHAR &&
	       (!deleter || cxx_is_named(deleter, "default_delete"));
}

bool cxx_plain_pointer(const struct cxx_object *object, struct lvalue *out)
{
	struct member pointer = object->members[0];

	if (object->kind != CXX_SMART_POINTER ||
	    (pointer.type->kind == TYPE_STRUCT && !cxx_tuple_head(object->members, &pointer)))
		return false;
	*out = lvalue_member(&object->whole, &pointer);
	return pointer.type->kind == TYPE_POINTER;
}

static bool has_vtable(const struct type *type)
{
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		const struct member *member = &type->members[i];

		if (member->name ? member->is_artificial && text_starts(member->name, "_vptr")
				 : has_vtable(member->type))
			return true;
	}
	return false;
}

static struct decoder compile_target(struct value_walk *walk, const struct lvalue *pointer,
				     struct decoder address)
{
	struct lvalue target =
		lvalue_pointee(pointer, 0, class_definition(type_target(pointer->type)));
	struct cxx_object inner;

	if (has_vtable(target.type))
		return cxx_compile_dynamic_type(walk->compiler, pointer, address);
	if (!type_is_scalar(target.type) && !target.type->sequence.element &&
	    !cxx_recognise(&target, &inner) && !is_worth_following(walk, target.type))
		return address;
	walk->scalars_left++; /* it is shown in place of the address */
	return compile_nested(walk, &target);
}

bool cxx_compile_smart_pointer(struct value_walk *walk, const struct cxx_object *object,
			       struct decoder *out)
{
	struct lvalue pointer;

	if (!cxx_plain_pointer(object, &pointer))
		return false;
	*out = compile_scalar(walk, &pointer);
	if (out->kind != DECODER_MISSING)
		*out = compile_unless_zero(
			walk->compiler, *out,
			owns_one_object(object) ? compile_target(walk, &pointer, *out) : *out,
			value_of_text(VALUE_NIL, "nullptr"));
	return true;
}

bool cxx_compile_function(struct value_walk *walk, const struct cxx_object *object,
			  struct decoder *out)
{
	struct lvalue pointer = cxx_member(object, 0);

	if (pointer.type->kind != TYPE_POINTER)
		return false;
	*out = compile_unless_zero(
		walk->compiler, compile_scalar(walk, &pointer),
		compile_constant(walk->compiler, value_of_text(VALUE_NAME, "function")),
		value_of_text(VALUE_NIL, "nullptr"));
	return true;
}

bool cxx_compile_referent(struct value_walk *walk, const struct lvalue *reference,
			  struct decoder *out)
{
	if (!class_is_reference(reference->type))
		return false;

	struct lvalue referent = lvalue_pointee(reference, 0, type_target(reference->type));

	if (referent.location.pieces[0].kind == PIECE_MISSING)
		return false;
	if (has_vtable(referent.type))
		*out = cxx_compile_dynamic_type(walk->compiler, reference,
						compile_scalar(walk, reference));
	else if (is_worth_following(walk, referent.type))
		*out = compile_struct(walk, &referent);
	else
		return false;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Values that are given another type: x:u32, buf:bytes[n] and (struct req *)arg0. */
#include "values/builtin.h"
#include "values/byte_strings.h"
#include "values/cast_types.h"
#include "values/computed.h"
#include "values/cxx_types.h"
#include "values/resolver.h"

/* TYPE[COUNT]: the elements that a pointer, a slice or a counted string leads to. */
static bool cast_to_array(struct resolver *resolver, const struct expr *expr, bool is_in_place,
			  struct lvalue *value)
{
	const struct type *element = builtin_type(expr->text);
	struct type *array = arena_alloc(resolver->arena, sizeof(*array));

	*array = (struct type){ TYPE_ARRAY, .size = element->size * (size_t)expr->integer,
				.target = element, .count = (size_t)expr->integer };
	if (!is_in_place && type_has_members(value->type))
		byte_strings_retype(value, resolver->arena);
	if (!is_in_place && !resolver_is_address(value->type) && !value->type->sequence.element)
		return fail(resolver->err, "%s is not a pointer", resolver_type_name(value->type));
	if (!is_in_place)
		*value = lvalue_pointee(value, value->type->sequence.pointer_offset, array);
	value->type = array;
	if (!expr->right)
		return true;

	struct lvalue *count = arena_alloc(resolver->arena, sizeof(*count));

	value->count = count;
	return resolver_count(resolver, expr->right, count);
}

/* Without a count, only what knows its own length will do. */
static bool cast_to_bytes(struct resolver *resolver, struct lvalue *value)
{
	struct type *array = arena_alloc(resolver->arena, sizeof(*array));

	if (value->type->kind == TYPE_ARRAY && value->type->size) {
		*array = (struct type){ TYPE_ARRAY, .size = value->type->size,
					.target = builtin_bytes(), .count = value->type->size };
		value->type = array;
		return true;
	}
	return (byte_strings_retype(value, resolver->arena) && value->type->sequence.element) ||
	       cxx_types_as_text(value, resolver->arena) ||
	       fail(resolver->err, "its length is not known (give one, as in bytes[16])");
}

static bool is_assumed_result(const struct resolver *resolver, const struct expr *expr,
			      const struct lvalue *value)
{
	return (lvalue_is_untyped(value) || value->type == builtin_some_float()) &&
	       expr->kind == EXPR_NAME && resolve_is_result(resolver->scope, expr);
}

/* Takes the first bytes of the value, which is that of `expr`, for another type. */
static bool reinterpret(struct resolver *resolver, const struct expr *expr, const struct type *type,
			struct lvalue *value)
{
	if (type->size > value->type->size && !value->is_raw)
		return fail(resolver->err, "%s is narrower than %s",
			    resolver_type_name(value->type), type->name ?: "the type");
	/* A result that is a float is not in the register that was assumed for it. */
	if (type->kind == TYPE_FLOAT && is_assumed_result(resolver, expr, value))
		value->location = location_of(piece_of(PIECE_VALUE, FLOAT_LOW, 0));
	value->type = type;
	return true;
}

bool resolver_retype(struct resolver *resolver, const struct expr *expr, struct lvalue *value)
{
	const struct type *type = builtin_type(expr->text);
	/* As in a uprobe definition, +0(%di):string is the text at that address. */
	bool is_in_place = expr->left->kind == EXPR_LOAD || value->type->kind == TYPE_ARRAY ||
			   (value->is_raw && !resolver_is_address(value->type));

	if (!type)
		return fail(resolver->err, "there is no type '%s'", expr->text);
	if (expr->integer || expr->right)
		return cast_to_array(resolver, expr, is_in_place, value);
	if (type == builtin_bytes())
		return cast_to_bytes(resolver, value);
	if (type->target && (byte_strings_retype(value, resolver->arena) ||
			     cxx_types_as_text(value, resolver->arena)))
		return true;
	if (type->target && value->type->sequence.element)
		return fail(resolver->err, "%s is not made of bytes",
			    resolver_type_name(value->type));
	if (type->target && !cxx_types_check_c_string(value->type, resolver->err))
		return false;
	if (type->target && is_in_place)
		return resolver_take_address(resolver, type, value);
	return reinterpret(resolver, expr->left, type, value);
}

/* Between a class and one of its bases, a pointer moves as in a static_cast. */
static bool convert_pointer(struct resolver *resolver, const struct type *type,
			    struct lvalue *value)
{
	int64_t distance = 0;

	if (value->type->kind == TYPE_ARRAY)
		return resolver_take_address(resolver, type, value);
	if (!resolver_is_address(value->type) && !value->is_raw)
		return fail(resolver->err, "%s is not a pointer", resolver_type_name(value->type));
	if (value->type->kind == TYPE_POINTER &&
	    !virtual_bases_distance(type_target(value->type), type_target(type), &distance))
		return fail(resolver->err, "a cast cannot go to or from a virtual base");
	if (!distance) {
		value->type = type;
		return true;
	}
	*value = lvalue_pointee(value, 0, type_target(type));
	value->offset = distance;
	return resolver_take_address(resolver, type, value);
}

/* Whether C's conversion to the type keeps the first bytes as they are. */
static bool keeps_bytes(const struct type *type, const struct lvalue *value)
{
	const struct type *old = value->type;
	struct piece piece = lvalue_piece(value, 0);

	if (type->size > old->size)
		return false;
	if (type->kind == TYPE_FLOAT)
		return lvalue_is_untyped(value)
			       ? piece_is_float(&piece)
			       : old->kind == TYPE_FLOAT && old->size == type->size;
	if (type->kind == TYPE_BOOL)
		return old->kind == TYPE_BOOL || lvalue_is_untyped(value);
	return type_is_scalar(old) && old->kind != TYPE_FLOAT && !value->bit_size;
}

/* An untyped word may be the bits of a double as well as a number to make one of. */
static bool convert_number(struct resolver *resolver, const struct type *type, struct lvalue *value)
{
	const struct type *old = value->type;
	bool is_double = type->kind == TYPE_FLOAT && type->size == sizeof(double);

	if (!type_is_scalar(old) || !type->size || type->size > WORD ||
	    (is_double ? lvalue_is_untyped(value)
		       : type->kind != TYPE_INTEGER && type->kind != TYPE_BOOL))
		return fail(
			resolver->err,
			"%s is not converted to %s (a type such as :u32 or :f64 takes its bits)",
			resolver_type_name(old), resolver_type_name(type));
	*value = computed_conversion(value, type, resolver->arena);
	return true;
}

bool resolver_cast(struct resolver *resolver, const struct expr *expr, struct lvalue *value)
{
	const struct type *type;

	if (!cast_types_find(expr, resolver->request, resolver->scope, &type, resolver->err)) {
		resolver->failed_column = 1;
		return false;
	}
	/* As in Rust, a reference to an object becomes a pointer to it. */
	if (type->kind != TYPE_POINTER || !value->type->is_reference ||
	    !type_has_members(type_target(value->type)))
		lvalue_follow_reference(value);
	if (value->computed)
		return convert_number(resolver, type, value);
	if (type->kind == TYPE_POINTER)
		return convert_pointer(resolver, type, value);
	if (!type->size)
		return fail(resolver->err, "%s has no size", resolver_type_name(type));
	if (type_is_scalar(type) && !value->is_raw && !keeps_bytes(type, value) &&
	    !is_assumed_result(resolver, expr->left, value))
		return convert_number(resolver, type, value);
	return reinterpret(resolver, expr->left, type, value);
}

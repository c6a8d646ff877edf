// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_types.h"

#include "dwarf/class_info.h"
#include "trace/scalar.h"
#include "values/cxx_containers.h"
#include "values/cxx_lengths.h"
#include "values/cxx_pointers.h"
#include "values/cxx_tuples.h"
#include "values/cxx_variants.h"
#include "values/decode.h"
#include "values/library_types.h"

static bool compile_wrapper(struct value_walk *walk, const struct cxx_object *object,
			    struct decoder *out)
{
	struct lvalue inner = cxx_member(object, 0);

	*out = compile_nested(walk, &inner);
	return true;
}

static const char *decode_duration(const struct fetched *fetched, const struct decoder *decoder,
				   struct arena *arena, struct value *out)
{
	AUTO(buffer_free) struct buffer text = { 0 };
	const char *reason = decode_value(fetched, decoder->count, arena, out);

	if (reason)
		return reason;
	if (out->kind == VALUE_FLOAT)
		scalar_add_real(&text, out->real);
	else
		scalar_add_integer(&text, out);
	buffer_text(&text, decoder->custom.data);
	*out = value_of_text(VALUE_NAME, arena_copy(arena, text.bytes, text.length));
	return NULL;
}

/* As operator<< spells it. */
static char *unit_of(uint64_t numerator, uint64_t denominator)
{
	static const struct {
		uint64_t numerator, denominator;
		const char *name;
	} units[] = { { 1, 1000000000, "ns" }, { 1, 1000000, "us" }, { 1, 1000, "ms" },
		      { 1, 1, "s" },	       { 60, 1, "min" },     { 3600, 1, "h" },
		      { 86400, 1, "d" } };

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		if (units[i].numerator == numerator && units[i].denominator == denominator)
			return string_copy(units[i].name);
	}
	return denominator == 1
		       ? string_format("[%ju]s", (uintmax_t)numerator)
		       : string_format("[%ju/%ju]s", (uintmax_t)numerator, (uintmax_t)denominator);
}

static bool compile_duration(struct value_walk *walk, const struct cxx_object *object,
			     struct decoder *out)
{
	const struct type *period = type_argument(object->whole.type, 1);
	struct lvalue ticks = cxx_member(object, 0);
	uint64_t numerator, denominator;

	if ((ticks.type->kind != TYPE_INTEGER && ticks.type->kind != TYPE_FLOAT) || !period ||
	    !class_value_argument(period, 0, &numerator) ||
	    !class_value_argument(period, 1, &denominator))
		return false;

	AUTO(free) char *unit = unit_of(numerator, denominator);

	*out = compile_scalar(walk, &ticks);
	if (out->kind != DECODER_MISSING)
		*out = (struct decoder){
			DECODER_CUSTOM, .count = compile_copy(walk->compiler, out, sizeof(*out)),
			.custom = { decode_duration,
				    compile_copy(walk->compiler, unit, strlen(unit) + 1) }
		};
	return true;
}

static bool compile_object(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	static cxx_compile_fn *const compilers[CXX_KINDS] = {
		[CXX_WRAPPER] = compile_wrapper,
		[CXX_OPTIONAL] = cxx_compile_optional,
		[CXX_VARIANT] = cxx_compile_variant,
		[CXX_SMART_POINTER] = cxx_compile_smart_pointer,
		[CXX_FUNCTION] = cxx_compile_function,
		[CXX_PAIR] = cxx_compile_pair,
		[CXX_TUPLE] = cxx_compile_tuple,
		[CXX_DURATION] = compile_duration,
	};
	struct cxx_object object;

	return cxx_recognise(value, &object) &&
	       (compilers[object.kind] ?: cxx_compile_container)(walk, &object, out);
}

/* It is a string's only member. */
static const char as_text[] = "text";

bool cxx_types_as_text(struct lvalue *value, struct arena *arena)
{
	struct lvalue string = value->type->kind == TYPE_POINTER
				       ? lvalue_pointee(value, 0, type_target(value->type))
				       : *value;
	struct cxx_object object;

	if (!cxx_recognise(&string, &object) || !object.is_string)
		return false;

	struct member *member = arena_alloc(arena, sizeof(*member));
	struct type *text = arena_alloc(arena, sizeof(*text));

	*member = (struct member){ as_text, object.whole.type, .offset = 0 };
	*text = (struct type){ TYPE_STRUCT, .name = object.whole.type->name,
			       .size = object.whole.type->size, .count = 1, .members = member };
	*value = object.whole;
	value->type = text;
	return true;
}

static const struct type *leading_string(const struct type *type)
{
	const struct type *found = type->is_cxx_string ? type : NULL;

	if (type->kind == TYPE_ARRAY)
		return leading_string(type->target);
	for (size_t i = 0; !found && type->kind == TYPE_STRUCT && i < type->count; i++)
		found = type->members[i].offset ? NULL : leading_string(type->members[i].type);
	return found;
}

bool cxx_types_check_c_string(const struct type *type, struct error *err)
{
	const struct type *object = type->kind == TYPE_POINTER ? type_target(type) : type;
	const struct type *string = leading_string(object);

	/* Both of libstdc++'s layouts begin with the address of the text. */
	if (!string ||
	    (type->kind == TYPE_STRUCT && (string->sequence.is_text || string->size == WORD)))
		return true;
	if (string != object)
		return fail(err, "it only begins with a std::string, so name that part");
	if (string->is_incomplete)
		return fail(err,
			    "its std::string is only declared (build with -fstandalone-debug)");
	return fail(err, "the layout of its std::string is not known");
}

static bool is_taken_as_text(const struct type *type)
{
	return type->kind == TYPE_STRUCT && type->count == 1 && type->members->name == as_text;
}

static bool compile_cxx(struct value_walk *walk, const struct lvalue *value, struct decoder *out)
{
	if (is_taken_as_text(value->type)) {
		struct lvalue string = lvalue_member(value, value->type->members);

		return compile_object(walk, &string, out);
	}
	if (!walk->compiler->is_pretty || value->type->sequence.element)
		return false;
	return compile_object(walk, value, out) || cxx_compile_referent(walk, value, out);
}

static bool compile_cxx_length(struct value_walk *walk, const struct lvalue *value,
			       struct decoder *out)
{
	struct cxx_object object;

	return cxx_recognise(value, &object) && cxx_compile_length(walk, &object, out);
}

bool cxx_types_address(struct lvalue *value)
{
	struct cxx_object object;
	struct lvalue pointer;

	if (!cxx_recognise(value, &object) || !cxx_plain_pointer(&object, &pointer))
		return false;
	*value = pointer;
	return true;
}

bool cxx_types_pointer(const struct lvalue *value, struct lvalue *out)
{
	struct lvalue pointer = *value;

	if (!cxx_types_address(&pointer))
		return false;
	*out = lvalue_pointee(&pointer, 0, class_definition(type_target(pointer.type)));
	return true;
}

bool cxx_types_first_element(const struct lvalue *value, struct lvalue *out)
{
	struct cxx_object object;

	return cxx_recognise(value, &object) && cxx_first_element(&object, out);
}

const struct library_types cxx_types = { compile_cxx, compile_cxx_length };

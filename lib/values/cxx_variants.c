// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/cxx_variants.h"

#include <sys/param.h>

#include "base/text.h"
#include "dwarf/class_info.h"

enum {
	MAX_ALTERNATIVES = 64
};

typedef VECTOR(struct member) member_vector;

/* Both libraries nest unions, each of one alternative and the rest. */
static bool find_alternatives(struct member rest, member_vector *out)
{
	struct member first, inner;

	while (cxx_find_member(rest.type, "_M_first._M_storage __head.__value", &first)) {
		first.offset += rest.offset;
		if (cxx_is_named(first.type, "__aligned_membuf"))
			first.type = type_argument(first.type, 0);
		if (!first.type || out->count == MAX_ALTERNATIVES ||
		    !cxx_find_member(rest.type, "_M_rest __tail", &inner))
			return false;
		vector_push(out, first);
		rest.type = inner.type;
		rest.offset += inner.offset;
	}
	return out->count && !rest.type->count && !rest.type->is_incomplete;
}

/* A library's class goes without its template arguments, which fill a line. */
static const char *alternative_name(struct compiler *compiler, const struct lvalue *value)
{
	const char *name = class_name(value->type);
	struct cxx_object object;

	if (!value->type->is_cxx_string && !cxx_recognise(value, &object))
		return name;
	name += text_starts(name, "basic_") ? strlen("basic_") : 0;
	return arena_copy(compiler->arena, name, strcspn(name, "<"));
}

static struct decoder compile_alternative(struct value_walk *walk, const struct lvalue *value)
{
	struct decoder part = compile_nested(walk, value);

	part.name = alternative_name(walk->compiler, value);
	if (!*part.name)
		return part;
	if (part.kind == DECODER_STRUCT && !part.parts.count && !part.is_cut)
		return compile_constant(walk->compiler, value_of_text(VALUE_NAME, part.name));
	return (struct decoder){
		DECODER_VARIANT, .is_tuple = part.kind != DECODER_STRUCT && !part.is_tuple,
		.parts = { compile_copy(walk->compiler, &part, sizeof(part)), 1 }
	};
}

/* An optional that holds an empty one is not itself empty, so that one is named. */
bool cxx_compile_optional(struct value_walk *walk, const struct cxx_object *object,
			  struct decoder *out)
{
	struct lvalue is_engaged = cxx_member(object, 0), payload = cxx_member(object, 1);

	if (is_engaged.type->kind != TYPE_BOOL)
		return false;
	*out = compile_number(walk->compiler, &is_engaged);
	if (out->kind != DECODER_MISSING)
		*out = compile_unless_zero(walk->compiler, *out,
					   cxx_is_named(payload.type, "optional")
						   ? compile_alternative(walk, &payload)
						   : compile_nested(walk, &payload),
					   value_of_text(VALUE_NIL, "nullopt"));
	return true;
}

bool cxx_compile_variant(struct value_walk *walk, const struct cxx_object *object,
			 struct decoder *out)
{
	AUTO(vector_free) member_vector alternatives = { 0 };
	AUTO(vector_free) VECTOR(struct choice) choices = { 0 };
	struct lvalue index = cxx_member(object, 0);
	int scalars = walk->scalars_left, scalars_left = scalars;

	if (index.type->kind != TYPE_INTEGER || index.type->size > WORD ||
	    !find_alternatives(object->members[1], &alternatives))
		return false;
	*out = compile_number(walk->compiler, &index);
	if (out->kind == DECODER_MISSING)
		return true;
	vector_each(alternative, &alternatives) {
		struct lvalue value = lvalue_member(&object->whole, alternative);
		size_t number = choices.count;

		walk->scalars_left = scalars;
		vector_push(&choices, { number, number, compile_alternative(walk, &value) });
		scalars_left = MIN(scalars_left, walk->scalars_left);
	}
	walk->scalars_left = scalars_left;

	uint64_t npos = UINT64_MAX >> 8 * (WORD - index.type->size);

	vector_push(&choices,
		    { npos, npos,
		      compile_constant(walk->compiler, value_of_text(VALUE_NAME, "valueless")) });
	*out = compile_choice(walk->compiler, *out, choices.items, choices.count);
	return true;
}

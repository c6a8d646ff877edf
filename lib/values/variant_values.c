// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/variant_values.h"

#include "base/text.h"
#include "values/builtin.h"
#include "values/computed.h"
#include "values/cxx_layouts.h"

static const struct variant *find_variant(const struct type *type, const char *name)
{
	vector_each(variant, &type->variants) {
		if (text_equal(variant->name, name))
			return variant;
	}
	return NULL;
}

static struct decoder compile_truth(struct compiler *compiler, bool holds)
{
	return compile_constant(compiler, (struct value){ .kind = VALUE_BOOL, .integer = holds });
}

static struct decoder compile_test(struct compiler *compiler, const struct computed *computed)
{
	const struct variants *variants = &computed->operands->type->variants;
	const struct variant *wanted = &variants->items[computed->detail];
	AUTO(vector_free) VECTOR(struct choice) choices = { 0 };

	if (!variants->tag.type)
		return compile_truth(compiler, !wanted->type->is_uninhabited);
	vector_each(variant, variants) {
		struct choice choice = { variant->is_default ? 0 : variant->tag,
					 variant->is_default ? ANY_TAG : variant->tag,
					 compile_truth(compiler, variant == wanted) };

		if (!variant->type->is_uninhabited)
			vector_insert(&choices, variant->is_default ? choices.count : 0, choice);
	}

	struct lvalue tag = lvalue_member(computed->operands, &variants->tag);

	return compile_selected(compiler, &tag, choices.items, choices.count);
}

bool variant_values_test(struct lvalue *value, const char *name, struct arena *arena)
{
	const struct variant *variant = find_variant(value->type, name);

	if (variant)
		*value = computed_from(
			builtin_type("bool"), compile_test,
			&(struct computed){ .operands = { *value },
					    .detail = variant - value->type->variants.items },
			arena);
	return variant;
}

bool variant_values_select(struct lvalue *value, const char *name, struct arena *arena)
{
	const struct variant *variant = find_variant(value->type, name);
	struct lvalue test = *value;

	if (!variant)
		return false;

	const struct type *fields = variant->type;

	variant_values_test(&test, name, arena);
	value->type = fields;
	if (fields->count == 1 && text_equal(fields->members->name ?: "", "__0"))
		*value = lvalue_member(value, fields->members);
	lvalue_require(value, &test, 1, "another variant", arena);
	return true;
}

void variant_values_list(const struct type *type, struct known_names *out)
{
	vector_each(variant, &type->variants)
		known_names_add(out, variant->name);
}

bool variant_values_optional(const struct lvalue *value, struct arena *arena, struct lvalue *out)
{
	struct cxx_object object;

	if (!cxx_recognise(value, &object) || object.kind != CXX_OPTIONAL)
		return false;

	struct lvalue is_engaged = cxx_member(&object, 0);

	*out = cxx_member(&object, 1);
	lvalue_require(out, &is_engaged, 1, "nullopt", arena);
	return is_engaged.type->kind == TYPE_BOOL;
}

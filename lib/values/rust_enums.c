// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/rust_enums.h"

#include <sys/param.h>

#include "base/text.h"
#include "values/rust_layouts.h"

enum {
	/* Of one value. A syntax tree has a power of its number of variants. */
	MAX_VARIANTS = 512,
	FEW_VARIANTS = 4,
	SPARE_FETCHES = 20, /* for each level */
	MAX_SPARE_FETCHES = 60,
};

bool rust_enums_have_room(const struct value_walk *walk)
{
	struct compiler *compiler = walk->compiler;
	struct fetch_budget budget = compiler->budget;
	int spare = MIN(SPARE_FETCHES * MAX(walk->depth, 1), MAX_SPARE_FETCHES);

	for (int i = 0; i < spare; i++) {
		struct fetch typical = { arch.stack_register, .loads = 2,
					 .block_words = i ? 0 : budget.block_words };

		if (!compiler->limits->take(&budget, &typical, compiler->limits->spare_words)) {
			/* Without --pretty, an enum does not shorten the strings beside it. */
			compiler->is_full |= compiler->is_pretty;
			return false;
		}
	}
	return true;
}

static struct decoder compile_field(struct value_walk *walk, const struct lvalue *whole,
				    const struct member *member)
{
	struct lvalue field = lvalue_member(whole, member);

	if (field.type->kind == TYPE_VOID)
		return compile_constant(walk->compiler, value_of_text(VALUE_NIL, "()"));
	return compile_nested(walk, &field);
}

struct decoder rust_enums_compile_tuple(struct value_walk *walk, const struct lvalue *value)
{
	const struct type *type = value->type;
	decoder_vector parts = { 0 };

	while (parts.count < type->count && walk->scalars_left > 0) {
		struct decoder part = compile_field(walk, value, &type->members[parts.count]);

		vector_push(&parts, part);
	}

	struct decoders kept = compile_keep(walk->compiler, &parts);

	return (struct decoder){ DECODER_ARRAY, .is_tuple = true,
				 .is_cut = kept.count < type->count, .parts = kept };
}

/* Once a coroutine has been polled, the fields that are listed may have been moved or dropped. */
static bool has_fields(const struct type *whole, const struct variant *variant)
{
	return variant->type->count &&
	       (!text_starts(whole->name ?: "", "{") || text_equal(variant->name, "Unresumed"));
}

static struct decoder compile_variant(struct value_walk *walk, const struct lvalue *whole,
				      const struct variant *variant, rust_field_fn *unwrap)
{
	if (!has_fields(whole->type, variant))
		return compile_constant(walk->compiler, value_of_text(VALUE_NAME, variant->name));

	struct lvalue fields = lvalue_member(whole, &(struct member){ .type = variant->type });
	bool is_tuple = rust_layouts_is_tuple(fields.type);
	bool is_single = is_tuple && fields.type->count == 1;
	struct decoder part;

	if (is_single && unwrap) {
		fields = lvalue_member(&fields, fields.type->members);
		return unwrap(walk, &fields);
	}
	/* One number mostly shares its fetch with the other variants. */
	if (!(is_single && type_is_scalar(fields.type->members->type)) &&
	    !rust_enums_have_room(walk))
		part = decoder_missing("no room in the record");
	else if (is_single)
		part = compile_field(walk, &fields, fields.type->members);
	else if (is_tuple)
		part = rust_enums_compile_tuple(walk, &fields);
	else
		part = compile_struct(walk, &fields);
	part.name = variant->name;
	return (struct decoder){ DECODER_VARIANT, .is_tuple = is_single,
				 .parts = { compile_copy(walk->compiler, &part, sizeof(part)),
					    1 } };
}

/*
 * Variants mostly share their fetches, so each may show as many scalars as are left. An inner enum
 * takes half, or the first branch of a tree would leave nothing for the second.
 */
static struct decoder compile_variants(struct value_walk *walk, const struct lvalue *value,
				       struct decoder tag, rust_field_fn *unwrap)
{
	const struct variants *variants = &value->type->variants;
	AUTO(vector_free) VECTOR(struct choice) choices = { 0 };
	int allowed = walk->scalars_left, most_used = 0;
	int each = walk->depth > 1 ? (allowed + 1) / 2 : allowed;
	size_t tagged = 0;

	for (size_t i = 0; i < variants->count; i++) {
		const struct variant *variant = &variants->items[i];
		struct choice choice = { .least = variant->tag,
					 .most = variant->is_default ? ANY_TAG : variant->tag };

		if (variant->type->is_uninhabited)
			continue;
		walk->scalars_left = each;
		choice.decoder = compile_variant(walk, value, variant, unwrap);
		most_used = MAX(most_used, each - walk->scalars_left);
		vector_insert(&choices, tagged, choice);
		tagged += !variant->is_default; /* the default stays last */
	}
	walk->scalars_left = allowed - most_used;
	if (!variants->tag.type && choices.items)
		return choices.items->decoder;
	return compile_choice(walk->compiler, tag, choices.items, choices.count);
}

struct decoder rust_enums_compile(struct value_walk *walk, const struct lvalue *value,
				  rust_field_fn *unwrap)
{
	const struct variants *variants = &value->type->variants;
	struct decoder decoder = { .kind = DECODER_CONSTANT };
	int scalars_left = walk->scalars_left;

	if (value->type->is_uninhabited)
		return decoder_missing("its type has no values");
	if (walk->variant_count > MAX_VARIANTS && variants->count > FEW_VARIANTS)
		return decoder_missing("nested too deeply");
	walk->variant_count += variants->count;
	if (variants->tag.type) {
		struct lvalue tag = lvalue_member(value, &variants->tag);

		decoder = compile_scalar(walk, &tag);
		walk->scalars_left = scalars_left;
	}
	if (decoder.kind != DECODER_MISSING)
		decoder = compile_variants(walk, value, decoder, unwrap);
	/* Without --pretty, an enum does not change where the struct around it is cut. */
	walk->scalars_left = walk->compiler->is_pretty ? walk->scalars_left - 1 : scalars_left;
	return decoder;
}

const struct type *rust_enums_payload(const struct type *type, const char *name)
{
	for (size_t i = 0; i < type->variants.count; i++) {
		const struct variant *variant = &type->variants.items[i];

		if (text_equal(variant->name, name) && variant->type->count == 1)
			return variant->type->members->type;
	}
	return NULL;
}

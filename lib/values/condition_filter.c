// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/condition_filter.h"

#include <string.h>

struct filter_builder {
	const struct fetch_plan *entry;
	struct arena *arena;
	unsigned comparisons_left;
};

/* What is unavailable passes no test, so the filter need not see to preconditions. */
static const struct decoder *without_preconditions(const struct decoder *decoder)
{
	while (decoder->kind == DECODER_CHOICE && decoder->choices.count == 2 &&
	       decoder->choices.items[1].decoder.kind == DECODER_MISSING)
		decoder = &decoder->choices.items->decoder;
	return decoder;
}

/* False unless the value is a whole integer that one fetch can give as it is. */
static bool set_operand(const struct fetch_plan *entry, const struct decoder *decoder,
			struct filter *out)
{
	const struct fetch_span *span = decoder->bytes.items;

	if (decoder->kind != DECODER_SCALAR || decoder->bytes.count != 1 || decoder->bit_size ||
	    decoder->type->kind == TYPE_FLOAT || span->fetch == NO_FETCH || span->addend ||
	    span->adds_bias || (span->is_bit && decoder->type->kind != TYPE_BOOL) ||
	    span->size & (span->size - 1))
		return false;
	out->fetch = entry->fetches[span->fetch].fetch;
	out->size = span->size;
	out->is_signed = decoder->type->is_signed || decoder->type->kind == TYPE_WORD;
	if (out->fetch.loads)
		out->fetch.offsets[out->fetch.loads - 1] += span->skip;
	return out->fetch.loads || !span->skip;
}

static bool set_constant(const struct value *literal, struct filter *out)
{
	__int128 end = (__int128)1 << (8 * out->size - out->is_signed);

	out->constant = (uint64_t)literal->integer;
	return literal->integer < end && literal->integer >= (out->is_signed ? -end : 0);
}

static const struct filter *keep(struct filter_builder *builder, struct filter filter)
{
	return memcpy(arena_alloc(builder->arena, sizeof(filter)), &filter, sizeof(filter));
}

/* Only the lowest bit of a bool counts. False if the comparison does not depend on it. */
static bool set_bit_test(const struct value *literal, struct filter *out)
{
	struct value off = { .kind = VALUE_BOOL }, on = { .kind = VALUE_BOOL, .integer = 1 };
	enum verdict if_off = condition_compare(out->comparison, off, *literal);
	enum verdict if_on = condition_compare(out->comparison, on, *literal);

	out->comparison = if_on == VERDICT_YES ? COMPARE_SHARES_BITS : COMPARE_SHARES_NONE;
	out->constant = 1;
	return if_on != if_off;
}

/* What holds with the operands exchanged. */
static enum comparison mirrored(enum comparison comparison)
{
	switch (comparison) {
	case COMPARE_LESS:
		return COMPARE_GREATER;
	case COMPARE_GREATER:
		return COMPARE_LESS;
	case COMPARE_NOT_LESS:
		return COMPARE_NOT_GREATER;
	case COMPARE_NOT_GREATER:
		return COMPARE_NOT_LESS;
	default:
		return comparison;
	}
}

static const struct filter *build_comparison(struct filter_builder *builder,
					     const struct condition *condition)
{
	bool is_mirrored = condition->operands[0].source == OPERAND_LITERAL;
	const struct condition_operand *value = &condition->operands[is_mirrored];
	const struct condition_operand *number = &condition->operands[!is_mirrored];
	struct filter filter = { .kind = EXPR_COMPARE, .comparison = condition->comparison };

	if (value->source != OPERAND_ENTRY || number->source != OPERAND_LITERAL ||
	    number->literal.kind != VALUE_SIGNED || !builder->comparisons_left)
		return NULL;

	const struct decoder *decoder =
		without_preconditions(&builder->entry->tested.items[value->index]);

	if (is_mirrored)
		filter.comparison = mirrored(filter.comparison);
	if (!set_operand(builder->entry, decoder, &filter) ||
	    !(decoder->type->kind == TYPE_BOOL ? set_bit_test : set_constant)(&number->literal,
									      &filter))
		return NULL;
	builder->comparisons_left--;
	return keep(builder, filter);
}

/* What cannot be tested counts as true. NULL if that is all of it. */
static const struct filter *build(struct filter_builder *builder, const struct condition *condition)
{
	if (condition->kind == EXPR_COMPARE)
		return build_comparison(builder, condition);

	unsigned comparisons_left = builder->comparisons_left;
	const struct filter *left = build(builder, condition->left);
	const struct filter *right = build(builder, condition->right);

	if (left && right)
		return keep(builder, (struct filter){ condition->kind, left, .right = right });
	if (condition->kind == EXPR_AND)
		return left ?: right;
	builder->comparisons_left = comparisons_left;
	return NULL;
}

const struct filter *condition_filter(const struct condition *condition,
				      const struct fetch_plan *entry,
				      const struct fetch_limits *limits, struct arena *arena)
{
	struct filter_builder builder = { entry, arena, limits->max_filter_comparisons };

	return condition ? build(&builder, condition) : NULL;
}

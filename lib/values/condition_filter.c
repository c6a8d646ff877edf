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
	    decoder->type->kind == TYPE_FLOAT || decoder->type->kind == TYPE_BOOL ||
	    span->fetch == NO_FETCH || span->addend || span->adds_bias || span->is_bit ||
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

static const struct filter *build_comparison(struct filter_builder *builder,
					     const struct condition *condition)
{
	const struct condition_operand *left = &condition->operands[0];
	const struct condition_operand *right = &condition->operands[1];
	struct filter filter = { .kind = EXPR_COMPARE, .comparison = condition->comparison };

	if (left->source != OPERAND_ENTRY || right->source != OPERAND_LITERAL ||
	    right->literal.kind != VALUE_SIGNED || !builder->comparisons_left ||
	    !set_operand(builder->entry,
			 without_preconditions(&builder->entry->tested.items[left->index]),
			 &filter) ||
	    !set_constant(&right->literal, &filter))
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

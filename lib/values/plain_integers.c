// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/plain_integers.h"

#include "values/decode.h"

static bool is_plain(const struct fetch_plan *fetch_plan, const struct decoder *decoder)
{
	if (decoder->kind != DECODER_SCALAR || decoder->bytes.count != 1 || decoder->bit_size ||
	    decoder->bit_offset || decoder->is_function)
		return false;

	const struct fetch_span *span = decoder->bytes.items;
	enum type_kind kind = decoder->type->kind;

	return (kind == TYPE_INTEGER || kind == TYPE_WORD || kind == TYPE_CHAR ||
		kind == TYPE_POINTER) &&
	       span->fetch != NO_FETCH && !span->is_of_entry && !span->addend && !span->adds_bias &&
	       !span->is_bit && span->size == decoder->type->size &&
	       span->skip + span->size <= WORD &&
	       fetch_plan->fetches[span->fetch].pointer == NO_FETCH;
}

const struct plain_integer *plain_integers_of(const struct fetch_plan *fetch_plan,
					      struct decoders decoders, struct arena *arena)
{
	for (size_t i = 0; i < decoders.count; i++) {
		if (!is_plain(fetch_plan, &decoders.items[i]))
			return NULL;
	}
	if (!decoders.count)
		return NULL;

	struct plain_integer *all = arena_alloc(arena, decoders.count * sizeof(*all));

	for (size_t i = 0; i < decoders.count; i++) {
		const struct decoder *decoder = &decoders.items[i];
		const struct fetch_span *span = decoder->bytes.items;

		all[i] = (struct plain_integer){
			.blank = { decoder->name, decode_kind_of(decoder->type),
				   .is_hex = decoder->is_hex },
			.fetch = span->fetch,
			.bits_above = 8 * (WORD - span->skip - span->size),
			.bits_unused = 8 * (WORD - span->size),
			.is_signed = decoder->type->is_signed,
		};
	}
	return all;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/decode.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "base/unaligned.h"
#include "binary/symbols.h"
#include "values/fault_check.h"

const char decoder_absent[] = "absent";

/* A register, for instance: the usual case, and worth a short cut. */
static bool is_certain(const struct fetched *fetched, int index)
{
	return fetched->bytes[index] && fetched->fetch_plan->fetches[index].pointer == NO_FETCH &&
	       !fetched_has_status(fetched, index);
}

inline const char *decode_bits(const struct fetched *hit, struct fetch_spans spans,
			       unsigned __int128 *out)
{
	unsigned __int128 bits = 0;
	unsigned shift = 0;

	for (const struct fetch_span *span = spans.items; span < spans.items + spans.count;
	     span++) {
		const struct fetched *fetched = span->is_of_entry ? hit->entry : hit;
		uint64_t word = span->addend + (span->adds_bias ? fetched->bias : 0);

		if (span->fetch != NO_FETCH) {
			const char *reason = is_certain(fetched, span->fetch)
						     ? NULL
						     : fault_check_span(fetched, span);

			if (reason)
				return reason;
			word += read_u64(fetched->bytes[span->fetch]);
		}
		word = word >> 8 * span->skip & UINT64_MAX >> 8 * (WORD - span->size);
		word &= span->is_bit ? 1 : UINT64_MAX;
		bits |= shift ? (unsigned __int128)word << shift : word;
		shift += 8 * span->size;
	}
	*out = bits;
	return NULL;
}

static void set_text(struct value *out, enum value_kind kind, const char *text)
{
	out->kind = kind;
	out->text.bytes = text;
	out->text.length = strlen(text);
}

/* 0.1f is shown as 0.1: the shortest decimal that reads back as the same float. */
static double widen(float narrow)
{
	char text[32];

	for (int digits = FLT_DIG; digits < FLT_DECIMAL_DIG; digits++) {
		snprintf(text, sizeof(text), "%.*g", digits, narrow);
		if (strtof(text, NULL) == narrow)
			return strtod(text, NULL);
	}
	return narrow;
}

static const char *decode_real(unsigned __int128 bits, uint64_t size, double *out)
{
	union {
		unsigned __int128 bits;
		float single;
		double twice;
		long double extended;
	} number = { bits };

	if (size <= sizeof(double)) {
		*out = size == sizeof(float) ? widen(number.single) : number.twice;
		return NULL;
	}
	*out = (double)number.extended;
	if (isinf(*out) && isfinite(number.extended))
		return "too large to show";
	return fabs(*out) < DBL_MIN && *out != number.extended ? "too small to show" : NULL;
}

static void name_enumerator(const struct type *type, struct value *out)
{
	uint64_t bits = (uint64_t)out->integer & UINT64_MAX >> (64 - 8 * type->size);

	for (size_t i = 0; i < type->count; i++) {
		if (type->enumerators[i].bits == bits)
			return set_text(out, VALUE_NAME, type->enumerators[i].name);
	}
}

static void name_function(const struct fetched *fetched, struct value *out)
{
	struct symbols aliases =
		symbols_at(fetched->binary, (uint64_t)out->integer - fetched->bias);

	if (aliases.count)
		set_text(out, VALUE_NAME, symbol_name(fetched->binary, aliases.items));
}

/* Shifts of 128 bits are slow, and seldom needed. */
static __int128 extract(unsigned __int128 bits, unsigned offset, unsigned count, bool is_signed)
{
	if (offset + count <= 64) {
		uint64_t top = (uint64_t)bits >> offset << (64 - count);

		return is_signed ? (__int128)((int64_t)top >> (64 - count)) : top >> (64 - count);
	}
	bits = bits >> offset << (128 - count);
	return is_signed ? (__int128)bits >> (128 - count) : (__int128)(bits >> (128 - count));
}

enum value_kind decode_kind_of(const struct type *type)
{
	switch (type->kind) {
	case TYPE_WORD:
		return VALUE_REGISTER;
	case TYPE_BOOL:
		return VALUE_BOOL;
	case TYPE_CHAR:
		return VALUE_CHAR;
	case TYPE_FLOAT:
		return VALUE_FLOAT;
	case TYPE_POINTER:
		return VALUE_POINTER;
	default:
		return type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	}
}

static const char *decode_scalar(const struct fetched *fetched, const struct decoder *decoder,
				 struct value *out)
{
	const struct type *type = decoder->type;
	unsigned __int128 bits;
	const char *reason = decode_bits(fetched, decoder->bytes, &bits);

	if (reason)
		return reason;
	out->integer = extract(bits, decoder->bit_offset, decoder->bit_size ?: 8 * type->size,
			       type->is_signed);
	out->kind = decode_kind_of(type);
	out->is_hex = decoder->is_hex;
	/* Between its own functions, LLVM passes a bool as one bit. */
	if (type->kind == TYPE_BOOL)
		out->integer &= 1;
	else if (type->kind == TYPE_FLOAT)
		reason = decode_real(out->integer, type->size, &out->real);
	else if (type->kind == TYPE_ENUM && !decoder->is_number)
		name_enumerator(type, out);
	else if (decoder->is_function && out->integer)
		name_function(fetched, out);
	return reason;
}

const char *decode_length(const struct fetched *fetched, const struct decoder *decoder,
			  unsigned __int128 *out)
{
	struct value count = { 0 };

	if (!decoder->count)
		return decoder->length.count ? decode_bits(fetched, decoder->length, out) : NULL;

	const char *reason = decode_value(fetched, decoder->count, NULL, &count);

	*out = count.integer;
	if (count.kind == VALUE_REGISTER ? (int64_t)count.integer < 0 : count.integer < 0)
		return "its count is negative";
	return reason;
}

static const char *decode_parts(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out)
{
	struct decoders parts = decoder->parts;
	unsigned __int128 length = parts.count;
	const char *reason = decode_length(fetched, decoder, &length);

	if (reason)
		return reason;
	out->kind = decoder->kind == DECODER_STRUCT ? VALUE_STRUCT : VALUE_ARRAY;
	out->is_tuple = decoder->is_tuple;
	out->is_cut = decoder->is_cut || length > parts.count;
	if (decoder->tells_length && length > parts.count && length <= UINT32_MAX)
		out->full_length = length;
	parts.count = MIN(parts.count, length);
	out->parts = decode_values(fetched, parts, arena);
	for (size_t i = 0; i < out->parts.count; i++) {
		if (out->parts.items[i].kind != VALUE_UNAVAILABLE)
			return NULL;
	}
	return out->parts.count ? out->parts.items[0].text.bytes : NULL;
}

static const char *decode_choice(const struct fetched *fetched, const struct decoder *decoder,
				 struct arena *arena, struct value *out)
{
	const struct decoder *selector = decoder->count;
	struct value number = { 0 };
	const char *reason = decode_value(fetched, selector, arena, &number);

	if (reason)
		return reason;

	unsigned __int128 tag = number.integer;
	const struct decoder *sized = selector->kind == DECODER_SCALAR ? selector : decoder;

	if (sized->type)
		tag = extract(tag, 0, sized->bit_size ?: 8 * sized->type->size, false);
	for (size_t i = 0; i < decoder->choices.count; i++) {
		const struct choice *choice = &decoder->choices.items[i];

		if (tag >= choice->least && tag <= choice->most)
			return decode_value(fetched, &choice->decoder, arena, out);
	}
	return "its tag is not valid";
}

const char *decode_value(const struct fetched *fetched, const struct decoder *decoder,
			 struct arena *arena, struct value *out)
{
	switch (decoder->kind) {
	case DECODER_MISSING:
		return decoder->reason;
	case DECODER_SCALAR:
		return decode_scalar(fetched, decoder, out);
	case DECODER_TEXT:
		return decode_text(fetched, decoder, arena, out);
	case DECODER_CONSTANT:
		*out = *decoder->constant;
		return NULL;
	case DECODER_CHOICE:
		return decode_choice(fetched, decoder, arena, out);
	case DECODER_VARIANT:
		*out = (struct value){ .kind = VALUE_VARIANT,
				       .is_tuple = decoder->is_tuple,
				       .parts = decode_values(fetched, decoder->parts, arena) };
		return NULL;
	case DECODER_CUSTOM:
		return decoder->custom.decode(fetched, decoder, arena, out);
	default:
		return decode_parts(fetched, decoder, arena, out);
	}
}

struct values decode_values(const struct fetched *fetched, struct decoders decoders,
			    struct arena *arena)
{
	struct value *values =
		decoders.count ? arena_alloc(arena, decoders.count * sizeof(*values)) : NULL;
	size_t count = 0;

	for (size_t i = 0; i < decoders.count; i++) {
		const struct decoder *decoder = &decoders.items[i];
		const char *reason = decode_value(fetched, decoder, arena, &values[count]);

		if (reason == decoder_absent) {
			values[count] = (struct value){ 0 };
			continue;
		}
		if (reason)
			values[count] = value_of_text(VALUE_UNAVAILABLE, reason);
		values[count++].name = decoder->name;
	}
	return (struct values){ values, count };
}

struct values decode_operands(const struct fetched *fetched, struct decoders decoders,
			      struct arena *arena)
{
	struct value *values =
		decoders.count ? arena_alloc(arena, decoders.count * sizeof(*values)) : NULL;

	for (size_t i = 0; i < decoders.count; i++) {
		if (decode_value(fetched, &decoders.items[i], arena, &values[i]))
			values[i].kind = VALUE_UNAVAILABLE;
	}
	return (struct values){ values, decoders.count };
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/decode.h"

#include <float.h>
#include <math.h>
#include <sys/param.h>

#include "base/unaligned.h"
#include "binary/symbols.h"

enum {
	PAGE = 4096,
	NEARBY = 1 << 20,
};

/* Nothing of a process is mapped from here on. */
#define USER_END ((uint64_t)1 << 56)

static bool is_beside_stack_or_file(const struct fetched *fetched, uint64_t address)
{
	return address - fetched->stack_position < NEARBY ||
	       (fetched->binary &&
		address - fetched->bias - fetched->binary->segments.items->vaddrs.start <
			vector_last(&fetched->binary->segments)->vaddrs.end + NEARBY);
}

/*
 * A process that has ended seems to have everything mapped, address 0 included. Then only what is
 * likely decides: a word of zeros is common, unless it is far below a program that has been moved,
 * but a whole string's worth is as often a fault.
 */
static const char *check_address(const struct fetched *fetched, uint64_t address, bool is_text)
{
	if (address < PAGE || address >= USER_END)
		return BAD_POINTER;
	if (!fetched->is_mapped)
		return NULL;
	if (!fetched->is_mapped(fetched->pid, address))
		return BAD_POINTER;
	if ((!is_text && (address > UINT32_MAX || !fetched->bias)) ||
	    is_beside_stack_or_file(fetched, address) || !fetched->is_mapped(fetched->pid, 0))
		return NULL;
	return is_text ? "empty, or a bad pointer" : "zero, or a bad pointer";
}

static const char *check_word(const struct fetched *fetched, int index);

/* The address that a fetch loaded from last, or 0 if that cannot fail. Returns what went wrong. */
static const char *source_of(const struct fetched *fetched, int index, uint64_t *address)
{
	const struct guarded_fetch *guarded = &fetched->fetch_plan->fetches[index];
	const char *reason;

	*address = 0;
	if (!fetched->bytes[index])
		return NOT_FETCHED;
	if (guarded->pointer == NO_FETCH)
		return NULL;
	if ((reason = check_word(fetched, guarded->pointer)))
		return reason;

	uint64_t pointer = read_u64(fetched->bytes[guarded->pointer]);

	*address = pointer + guarded->fetch.offsets[guarded->fetch.loads - 1];
	return !pointer ? NULL_POINTER : *address < PAGE ? BAD_POINTER : NULL;
}

static const char *check_word(const struct fetched *fetched, int index)
{
	uint64_t address;
	const char *reason = source_of(fetched, index, &address);

	if (reason || !address || read_u64(fetched->bytes[index]))
		return reason;
	return check_address(fetched, address, false);
}

/* Whether all but the first byte of this word may be what a fault in the next page has left. */
static bool is_torn(const struct fetched *fetched, uint64_t address, uint64_t word)
{
	if (!arch.tears_words || address % PAGE <= PAGE - WORD || word >> 8 || !fetched->is_mapped)
		return false;
	return !fetched->is_mapped(fetched->pid, address + WORD) ||
	       fetched->is_mapped(fetched->pid, 0);
}

static bool has_status(const struct fetched *fetched, int index)
{
	return fetched->has_status && fetched->has_status[index];
}

static const char *check_span(const struct fetched *fetched, const struct fetch_span *span)
{
	size_t size;

	if (has_status(fetched, span->fetch)) {
		const char *fault = fetched_fault(fetched, span->fetch, &size);

		return size < (size_t)span->skip + span->size ? fault : NULL;
	}

	const char *reason = check_word(fetched, span->fetch);
	uint64_t address;

	if (reason || span->skip + span->size <= 1)
		return reason;
	source_of(fetched, span->fetch, &address);
	return is_torn(fetched, address, read_u64(fetched->bytes[span->fetch]))
		       ? "too near the end of its mapping"
		       : NULL;
}

/* A register, for instance: the usual case, and worth a short cut. */
static bool is_certain(const struct fetched *fetched, int index)
{
	return fetched->bytes[index] && fetched->fetch_plan->fetches[index].pointer == NO_FETCH &&
	       !has_status(fetched, index);
}

static inline const char *gather_number(const struct fetched *hit, struct fetch_spans spans,
					unsigned __int128 *out)
{
	unsigned __int128 bits = 0;
	unsigned shift = 0;

	for (const struct fetch_span *span = spans.items; span < spans.items + spans.count;
	     span++) {
		const struct fetched *fetched = span->is_of_entry ? hit->entry : hit;
		uint64_t word = span->addend + (span->adds_bias ? fetched->bias : 0);

		if (span->fetch != NO_FETCH) {
			const char *reason =
				is_certain(fetched, span->fetch) ? NULL : check_span(fetched, span);

			if (reason)
				return reason;
			word += read_u64(fetched->bytes[span->fetch]);
		}
		word = word >> 8 * span->skip & UINT64_MAX >> 8 * (WORD - span->size);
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

static enum value_kind value_kind_of(const struct type *type)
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
	const char *reason = gather_number(fetched, decoder->bytes, &bits);

	if (reason)
		return reason;
	out->integer = extract(bits, decoder->bit_offset, decoder->bit_size ?: 8 * type->size,
			       type->is_signed);
	out->kind = value_kind_of(type);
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

static const char *decode_value(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out);

/* Leaves `*out` as it is, unless the text or the array is counted. */
static const char *gather_length(const struct fetched *fetched, const struct decoder *decoder,
				 unsigned __int128 *out)
{
	struct value count = { 0 };

	if (!decoder->count)
		return decoder->length.count ? gather_number(fetched, decoder->length, out) : NULL;

	const char *reason = decode_value(fetched, decoder->count, NULL, &count);

	*out = count.integer;
	if (count.kind == VALUE_REGISTER ? (int64_t)count.integer < 0 : count.integer < 0)
		return "its count is negative";
	return reason;
}

/*
 * Copies the spans that hold the first `most` bytes, and gives their address if it may be bad. If
 * the engine reports a fault after the first byte, fewer bytes are copied.
 */
static const char *gather_text(const struct fetched *hit, struct fetch_spans spans, size_t most,
			       char *text, size_t *size, uint64_t *address, bool *is_short)
{
	*size = *address = 0;
	for (size_t i = 0; i < spans.count && *size < most; i++) {
		const struct fetch_span *span = &spans.items[i];
		const struct fetched *fetched = span->is_of_entry ? hit->entry : hit;
		uint64_t source = 0, word = span->addend;
		const uint8_t *bytes = (const uint8_t *)&word;

		if (span->fetch != NO_FETCH) {
			const char *reason = source_of(fetched, span->fetch, &source);

			if (reason)
				return reason;
			bytes = fetched->bytes[span->fetch];
		}
		if (span->fetch != NO_FETCH && has_status(fetched, span->fetch)) {
			size_t got;
			const char *fault = fetched_fault(fetched, span->fetch, &got);

			if (got < (size_t)span->skip + span->size) {
				got -= MIN(got, span->skip);
				memcpy(text + *size, bytes + span->skip, got);
				*size += got;
				*is_short = true;
				return *size ? NULL : fault;
			}
		}
		if (!i && source)
			*address = source + span->skip;
		memcpy(text + *size, bytes + span->skip, span->size);
		*size += span->size;
	}
	return NULL;
}

/* Whether the zeros at `at` are in memory, or are what a fault left. Faults take whole pages. */
static const char *check_zeros(const struct fetched *fetched, const char *text, size_t size,
			       size_t at, uint64_t address)
{
	size_t into_page = (address + at) % PAGE;

	if (!address || at >= size)
		return NULL;
	for (size_t i = at - MIN(at, into_page); i < size && i < at + PAGE - into_page; i++) {
		if (text[i])
			return NULL;
	}
	return check_address(fetched, address + at, !at && size > WORD);
}

/* Where the text stops being certain because a word of it is torn; or SIZE_MAX. */
static size_t torn_at(const struct fetched *fetched, const char *text, size_t size, size_t skip,
		      uint64_t address)
{
	size_t to_page_end = PAGE - address % PAGE, in_word = (skip + to_page_end) % WORD;
	uint64_t word = 0;

	if (!address || !in_word || in_word > to_page_end || to_page_end - in_word >= size)
		return SIZE_MAX;

	size_t start = to_page_end - in_word;

	memcpy(&word, text + start, MIN(WORD, size - start));
	return is_torn(fetched, address + start, word) ? start + 1 : SIZE_MAX;
}

static const char *decode_text(const struct fetched *fetched, const struct decoder *decoder,
			       struct arena *arena, struct value *out)
{
	unsigned __int128 pointer = 1, length = UINT64_MAX;
	char text[MAX_STRING_LENGTH + 1];
	bool is_counted = decoder->length.count || decoder->count, is_short = false;
	const char *reason = NULL;
	uint64_t address;
	size_t size;

	if (decoder->pointer.count)
		reason = gather_number(fetched, decoder->pointer, &pointer);
	reason = reason ?: gather_length(fetched, decoder, &length);
	if (decoder->is_length_end)
		length = (uint64_t)(length - pointer);
	if (reason || (!pointer && !decoder->is_length_end)) {
		out->kind = VALUE_POINTER;
		return reason;
	}
	if ((reason = gather_text(fetched, decoder->bytes, length, text, &size, &address,
				  &is_short)))
		return reason;
	if ((!is_counted || decoder->ends_at_zero) && strnlen(text, size) < size)
		length = MIN(length, strnlen(text, size));
	else if (!is_counted && !is_short)
		length = size;

	size_t shown = MIN(length, MIN(size, decoder->limit));

	if (!is_counted || shown)
		reason = check_zeros(fetched, text, size, is_counted ? shown - 1 : length, address);
	if (reason) {
		/* The text runs into a page that is not there. */
		shown = strnlen(text, shown);
		if (!shown)
			return reason;
		length = UINT64_MAX;
	}

	size_t torn = torn_at(fetched, text, size, size ? decoder->bytes.items->skip : 0, address);

	if (torn < shown + !is_counted) {
		shown = torn;
		length = UINT64_MAX;
	}
	out->kind = VALUE_STRING;
	out->is_cut = shown < length;
	out->text.bytes = arena_copy(arena, text, shown);
	out->text.length = shown;
	return NULL;
}

static const char *decode_parts(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out)
{
	struct decoders parts = decoder->parts;
	unsigned __int128 length = parts.count;
	const char *reason = gather_length(fetched, decoder, &length);

	if (reason)
		return reason;
	out->kind = decoder->kind == DECODER_STRUCT ? VALUE_STRUCT : VALUE_ARRAY;
	out->is_cut = decoder->is_cut || length > parts.count;
	parts.count = MIN(parts.count, length);
	out->parts = decode_values(fetched, parts, arena);
	for (size_t i = 0; i < parts.count; i++) {
		if (out->parts.items[i].kind != VALUE_UNAVAILABLE)
			return NULL;
	}
	return parts.count ? out->parts.items[0].text.bytes : NULL;
}

static const char *check_bound(const struct fetched *fetched, const struct bound *bound)
{
	const char *reason = bound->outer ? check_bound(fetched, bound->outer) : NULL;
	unsigned __int128 length = 0;

	reason = reason ?: gather_number(fetched, bound->length, &length);
	return reason ?: bound->index < length ? NULL : "past the end";
}

static const char *decode_value(const struct fetched *fetched, const struct decoder *decoder,
				struct arena *arena, struct value *out)
{
	const char *reason = decoder->bound ? check_bound(fetched, decoder->bound) : NULL;

	if (reason)
		return reason;
	switch (decoder->kind) {
	case DECODER_MISSING:
		return decoder->reason;
	case DECODER_SCALAR:
		return decode_scalar(fetched, decoder, out);
	case DECODER_TEXT:
		return decode_text(fetched, decoder, arena, out);
	default:
		return decode_parts(fetched, decoder, arena, out);
	}
}

struct values decode_values(const struct fetched *fetched, struct decoders decoders,
			    struct arena *arena)
{
	struct value *values =
		decoders.count ? arena_alloc(arena, decoders.count * sizeof(*values)) : NULL;

	for (size_t i = 0; i < decoders.count; i++) {
		const struct decoder *decoder = &decoders.items[i];
		const char *reason = decode_value(fetched, decoder, arena, &values[i]);

		values[i].name = decoder->name;
		if (reason) {
			values[i].is_cut = values[i].is_hex = false;
			set_text(&values[i], VALUE_UNAVAILABLE, reason);
		}
	}
	return (struct values){ values, decoders.count };
}

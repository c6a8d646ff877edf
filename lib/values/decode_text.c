// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "values/decode.h"
#include "values/fault_check.h"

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
			const char *reason = fault_check_source(fetched, span->fetch, &source);

			if (reason)
				return reason;
			bytes = fetched->bytes[span->fetch];
		}
		if (span->fetch != NO_FETCH && fetched_has_status(fetched, span->fetch)) {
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
	return fault_check_address(fetched, address + at, !at && size > WORD);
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
	return fault_check_is_torn(fetched, address + start, word) ? start + 1 : SIZE_MAX;
}

const char *decode_text(const struct fetched *fetched, const struct decoder *decoder,
			struct arena *arena, struct value *out)
{
	unsigned __int128 pointer = 1, length = UINT64_MAX;
	char text[MAX_STRING_LENGTH + 1];
	bool is_counted = decoder->length.count || decoder->count, is_short = false;
	const char *reason = NULL;
	uint64_t address;
	size_t size;

	if (decoder->pointer.count)
		reason = decode_bits(fetched, decoder->pointer, &pointer);
	reason = reason ?: decode_length(fetched, decoder, &length);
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

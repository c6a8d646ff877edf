// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "base/utf8.h"
#include "values/decode.h"
#include "values/fault_check.h"

enum {
	HIGH_SURROGATE = 0xd800,
	LOW_SURROGATE = 0xdc00,
	REPLACEMENT_CHARACTER = 0xfffd,
};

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
			       size_t at, uint64_t address, bool is_buffer)
{
	size_t into_page = (address + at) % PAGE;

	if (!address || at >= size)
		return NULL;
	for (size_t i = at - MIN(at, into_page); i < size && i < at + PAGE - into_page; i++) {
		if (text[i])
			return NULL;
	}
	return fault_check_address(fetched, address + at, (!at || is_buffer) && size > WORD);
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

static uint32_t character_at(const char *text, size_t index, size_t unit)
{
	uint32_t code = 0;

	memcpy(&code, text + index * unit, unit);
	return code;
}

/* As strnlen(), for characters of `unit` bytes. */
static size_t count_to_zero(const char *text, size_t most, size_t unit)
{
	size_t count = unit == 1 ? strnlen(text, most) : 0;

	while (unit > 1 && count < most && character_at(text, count, unit))
		count++;
	return count;
}

/* From UTF-16 or UTF-32. A lone surrogate gives bytes that are no UTF-8, and are escaped. */
static void set_wide(struct value *out, const char *text, size_t count, size_t unit,
		     struct arena *arena)
{
	char *bytes = arena_alloc(arena, 4 * count + 1);

	out->text.bytes = bytes;
	for (size_t i = 0; i < count; i++) {
		uint32_t code = character_at(text, i, unit);
		bool is_high = unit == 2 && code >> 10 == HIGH_SURROGATE >> 10;

		if (is_high && i + 1 == count && out->is_cut)
			break;
		if (is_high && i + 1 < count &&
		    character_at(text, i + 1, unit) >> 10 == LOW_SURROGATE >> 10)
			code = 0x10000 + ((code - HIGH_SURROGATE) << 10) +
			       (character_at(text, ++i, unit) - LOW_SURROGATE);
		bytes += utf8_encode(code <= LAST_CODE_POINT ? code : REPLACEMENT_CHARACTER, bytes);
	}
	out->text.length = bytes - out->text.bytes;
}

const char *decode_text(const struct fetched *fetched, const struct decoder *decoder,
			struct arena *arena, struct value *out)
{
	unsigned __int128 pointer = 1, length = UINT64_MAX;
	char text[MAX_STRING_LENGTH + 1];
	bool is_counted = decoder->length.count || decoder->count, is_short = false;
	size_t size, unit = decoder->type ? decoder->type->size : 1;
	const char *reason = NULL;
	uint64_t address;

	if (decoder->pointer.count)
		reason = decode_bits(fetched, decoder->pointer, &pointer);
	reason = reason ?: decode_length(fetched, decoder, &length);
	if (decoder->is_length_end)
		length = (uint64_t)(length - pointer) / unit;
	if (reason || (!pointer && !decoder->is_length_end)) {
		out->kind = VALUE_POINTER;
		return reason;
	}
	if ((reason = gather_text(fetched, decoder->bytes, MIN(length, sizeof(text)) * unit, text,
				  &size, &address, &is_short)))
		return reason;

	size_t count = unit == 1 ? size : size / unit;
	bool seeks_zero = !is_counted || decoder->ends_at_zero || length == UP_TO_ZERO;
	size_t zero = seeks_zero ? count_to_zero(text, count, unit) : count;
	bool has_zero = zero < count && zero < length;

	if (has_zero || (!is_counted && !is_short))
		length = zero;

	size_t shown = MIN(length, MIN(count, decoder->limit));

	if (has_zero || (is_counted && shown))
		reason = check_zeros(fetched, text, size, (has_zero ? zero : shown - 1) * unit,
				     address, decoder->count && !has_zero);
	if (reason) {
		/* The text runs into a page that is not there. */
		shown = count_to_zero(text, shown, unit);
		if (!shown)
			return reason;
		length = UINT64_MAX;
	}

	size_t torn = torn_at(fetched, text, size, size ? decoder->bytes.items->skip : 0, address);

	if (torn < (shown + (has_zero || !is_counted)) * unit) {
		shown = torn / unit;
		length = UINT64_MAX;
	}
	out->kind = VALUE_STRING;
	out->is_cut = shown < length;
	if (unit > 1) {
		set_wide(out, text, shown, unit, arena);
		return NULL;
	}
	out->text.bytes = arena_copy(arena, text, shown);
	out->text.length = shown;
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/fetch.h"

#include <string.h>
#include <sys/param.h>

enum {
	/* The kernel's limits, less the probe's id. */
	MOST_FIELDS = 127,
	MOST_WORDS = 383,
	LONGEST_FETCH = 63,
	/* Of a line's 4,094 bytes, the rest is for the names, the padding and a filter's fields. */
	MOST_TEXT = 2600,
	FIELD_NAME_TEXT = 6,
};

bool fetch_equal(const struct fetch *a, const struct fetch *b)
{
	return a->reg == b->reg && a->loads == b->loads && a->block_words == b->block_words &&
	       memcmp(a->offsets, b->offsets, a->loads * sizeof(a->offsets[0])) == 0;
}

struct fetch fetch_rebased(struct fetch fetch, int64_t stack_delta)
{
	if (fetch.reg == arch.stack_register && fetch.loads)
		fetch.offsets[0] += stack_delta;
	return fetch;
}

/* With room for a type, and for the digits that rebasing may add. */
static unsigned text_length(const struct fetch *fetch)
{
	unsigned length = strlen("%r15:x64[64]") + 3;

	for (unsigned i = 0; i < fetch->loads; i++) {
		length += strlen("+0()");
		for (int64_t rest = fetch->offsets[i] / 10; rest; rest /= 10)
			length++;
	}
	return length;
}

bool fetch_is_possible(const struct fetch *fetch)
{
	for (unsigned i = 0; i < fetch->loads; i++) {
		if (fetch->offsets[i] < INT32_MIN / 2 || fetch->offsets[i] > INT32_MAX / 2)
			return false;
	}
	return text_length(fetch) <= LONGEST_FETCH;
}

bool fetch_budget_take(struct fetch_budget *budget, const struct fetch *fetch, unsigned spare)
{
	struct fetch_budget after = {
		.words = budget->words + !fetch->block_words,
		.blocks = budget->blocks + !!fetch->block_words,
		.block_words = MAX(budget->block_words, fetch->block_words),
		.text = budget->text + FIELD_NAME_TEXT + text_length(fetch),
	};

	if (after.words + after.blocks + spare > MOST_FIELDS || after.text > MOST_TEXT ||
	    after.words + after.blocks * after.block_words + spare > MOST_WORDS)
		return false;
	*budget = after;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/uprobe_capabilities.h"

#include <string.h>
#include <sys/param.h>

#include "engine/uprobe/filter.h"

enum {
	MAX_FIELDS = 127, /* the kernel's limit, less the probe's id */
	MAX_ARRAY_LENGTH = 64,
	MAX_FETCH_TEXT = 63,
	/* Of a line's 4,094 bytes, the rest is for the names, the padding and a filter's fields. */
	MAX_LINE_TEXT = 2600,
	FIELD_NAME_TEXT = 6,
	PAIRING_WORDS = 10,
	SPARE_WORDS = 16, /* for the pairing and a filter */
};

_Static_assert((int)MAX_FIELDS <= MAX_FETCHES, "a record's fetches must fit the decoder");

/* What a hit costs where steps are cheap. On some virtual machines one takes 16 us. */
enum {
	EMULATED_NS = 1000,
	STEPPED_NS = 5000
};

/* Stands in for a global's distance from its probe, which is not known yet: 6 of its 10 digits. */
#define LEAST_DISTANCE 100000

/* With room for a type, and for the digits that rebasing may add. */
static unsigned text_length(const struct fetch *fetch)
{
	unsigned length = strlen("%r15:x64[64]") + 3;

	for (unsigned i = 0; i < fetch->loads; i++) {
		bool is_global = i == 0 && fetch->reg == NO_REGISTER;
		int64_t offset =
			is_global ? MAX(fetch->offsets[i], LEAST_DISTANCE) : fetch->offsets[i];

		length += strlen("+0()");
		for (int64_t rest = offset / 10; rest; rest /= 10)
			length++;
	}
	return length;
}

/* tracefs parses an offset into 32 bits. */
static const char *fetch_refusal(const struct fetch *fetch)
{
	bool fits = text_length(fetch) <= MAX_FETCH_TEXT;

	for (unsigned i = 0; i < fetch->loads; i++)
		fits &= fetch->offsets[i] >= INT32_MIN / 2 && fetch->offsets[i] <= INT32_MAX / 2;
	return fits ? NULL : "too far away for the kernel";
}

/* Every block is padded to the largest. */
static bool take_fetch(struct fetch_budget *budget, const struct fetch *fetch, unsigned spare)
{
	struct fetch_budget after = {
		.words = budget->words + !fetch->block_words,
		.blocks = budget->blocks + !!fetch->block_words,
		.block_words = MAX(budget->block_words, fetch->block_words),
		.code_size = budget->code_size + FIELD_NAME_TEXT + text_length(fetch),
	};

	if (after.words + after.blocks + spare > MAX_FIELDS || after.code_size > MAX_LINE_TEXT ||
	    after.words + after.blocks * after.block_words + spare > MAX_RECORD_WORDS)
		return false;
	*budget = after;
	return true;
}

static const char *site_refusal(const struct instruction *instruction, bool has_shadow_stack)
{
	/* The kernel's emulation of a call would not push to it. */
	if (has_shadow_stack && instruction->flow == FLOW_CALL)
		return "a call under a shadow stack";
	return instruction->refusal;
}

/* The kernel emulates a few instructions, and single-steps the rest, which takes a second trap. */
static uint64_t hit_ns(const struct instruction *instruction)
{
	return instruction->uprobe_cost == UPROBE_STEPPED ? STEPPED_NS : EMULATED_NS;
}

const struct capabilities uprobe_capabilities = {
	.fetches = {
		.refusal = fetch_refusal,
		.take = take_fetch,
		.spare_words = SPARE_WORDS,
		.max_block_words = MAX_ARRAY_LENGTH,
		.max_filter_comparisons = MAX_FILTER_FIELDS,
		/* A fault leaves zeros, or what an earlier event had in that place of the ring. */
		.reports_faults = false,
	},
	.reserved_words = PAIRING_WORDS + MAX_FILTER_FIELDS,
	.refusal = site_refusal,
	.hit_ns = hit_ns,
	.min_hit_ns = EMULATED_NS,
	.has_uretprobes = true,
	.removes_sites = true,
	.hits_again_after_fault = true,
};

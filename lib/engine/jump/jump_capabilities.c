// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/jump_capabilities.h"

#include "recorder/shared.h"

enum {
	HIT_NS = 20,
	PAIRING_WORDS = 20, /* each may have a status */
	MAX_BLOCK_WORDS = UINT8_MAX,
	MAX_TESTS = 32,
};

static const char *fetch_refusal(const struct fetch *fetch)
{
	(void)fetch;
	return NULL;
}

static bool take_fetch(struct fetch_budget *budget, const struct fetch *fetch, unsigned spare)
{
	struct fetch_budget after = {
		.words = budget->words + (fetch->block_words ?: 1) + fetch_may_fail(fetch) +
			 (fetch->reg == REMEMBERED_WORD),
		.blocks = budget->blocks + !!fetch->block_words,
		.code_size = budget->code_size + 1,
	};

	if (HEAD_WORDS + after.words + spare > MAX_HIT_WORDS ||
	    after.code_size + spare > MAX_FETCHES)
		return false;
	*budget = after;
	return true;
}

/* Whether a window fits depends on the code around it; see windows.h. */
static const char *site_refusal(const struct instruction *instruction, bool has_shadow_stack)
{
	(void)instruction;
	(void)has_shadow_stack;
	return NULL;
}

static uint64_t hit_ns(const struct instruction *instruction)
{
	(void)instruction;
	return HIT_NS;
}

const struct capabilities jump_capabilities = {
	.fetches = {
		.refusal = fetch_refusal,
		.take = take_fetch,
		.spare_words = PAIRING_WORDS,
		.max_block_words = MAX_BLOCK_WORDS,
		.max_filter_comparisons = MAX_TESTS,
		.reports_faults = true,
		.reads_floats = true,
		.reads_thread_locals = true,
		.adds_indexes = true,
		.remembers = true,
	},
	.reserved_words = PAIRING_WORDS,
	.refusal = site_refusal,
	.hit_ns = hit_ns,
	.min_hit_ns = HIT_NS,
	.removes_sites = true,
	.calls_its_stubs = true,
};

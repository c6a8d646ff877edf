// SPDX-License-Identifier: GPL-2.0-or-later
/* What the kernel reads at a probe, and how much of it one probe may read. */
#pragma once

#include "arch/location.h"

enum {
	LARGEST_BLOCK = 64
};

/*
 * A register, followed through `loads` pointers: each adds its offset and loads. With NO_REGISTER
 * the first offset is an address in the probed file.
 */
struct fetch {
	int reg;
	uint8_t loads;
	uint8_t block_words; /* the last load takes this many 8-byte words; 0 for a single one */
	int64_t offsets[MAX_LOADS];
};

static inline struct fetch fetch_register(int reg)
{
	return (struct fetch){ .reg = reg };
}

static inline struct fetch fetch_load(int reg, int64_t offset)
{
	return (struct fetch){ .reg = reg, .loads = 1, .offsets = { offset } };
}

bool fetch_equal(const struct fetch *a, const struct fetch *b);

/* The same fetch at a probe whose stack pointer is `stack_delta` below the one that it means. */
struct fetch fetch_rebased(struct fetch fetch, int64_t stack_delta);

/* What a probe's fetches take of the kernel's limits. A zeroed one is empty. */
struct fetch_budget {
	unsigned words;
	unsigned blocks;
	unsigned block_words; /* the largest, since all are padded to it */
	unsigned text;
};

/* Adds a fetch, unless that would leave less than `spare` words for other uses. */
bool fetch_budget_take(struct fetch_budget *budget, const struct fetch *fetch, unsigned spare);

/* Whether the kernel can parse it: a fetch may have 63 characters, and an offset 32 bits. */
bool fetch_is_possible(const struct fetch *fetch);

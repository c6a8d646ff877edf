// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's address ranges: its main part and its cold parts. For this folder only. */
#pragma once

#include "code/cfg.h"

/* What cfg_part.marks says of each byte. */
enum {
	MARK_START = 1,
	MARK_INSIDE = 2,
	MARK_TARGET = 4,
	MARK_DATA = 8
};

static inline struct cfg_part *code_parts_at(const struct cfg *cfg, uint64_t vaddr)
{
	vector_each(part, &cfg->parts) {
		if (range_has(part->vaddrs, vaddr))
			return part;
	}
	return NULL;
}

static inline uint8_t *code_parts_mark(const struct cfg_part *part, uint64_t vaddr)
{
	return &part->marks[vaddr - part->vaddrs.start];
}

/* The first address from `vaddr` on that is not padding between functions. */
uint64_t code_parts_skip_padding(struct binary *binary, uint64_t vaddr);

/* Whether a part that was split off this very function begins there. */
bool code_parts_is_own_cold(const struct cfg *cfg, uint64_t vaddr);

/* Whether the unwinder may enter the function, by an exception in any of its parts so far. */
bool code_parts_have_handlers(const struct cfg *cfg);

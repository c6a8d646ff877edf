// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the blocks that have not been freed, by stack, and says why they may be wrong. */
#pragma once

#include "base/buffer.h"
#include "view/heap_blocks.h"
#include "view/tally.h"

struct leak_doubts {
	bool has_lost;	     /* events */
	uint64_t unreturned; /* allocations whose block was not seen */
};

/* The largest come first. An interim list is one that the trace goes on after. */
void leak_report_write(struct buffer *out, bool is_json, bool is_interim,
		       const struct heap_blocks *heap, struct leak_doubts doubts,
		       const struct tally *tally);

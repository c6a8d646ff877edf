// SPDX-License-Identifier: GPL-2.0-or-later
#include "values/fetch.h"

#include <string.h>

bool fetch_equal(const struct fetch *a, const struct fetch *b)
{
	return a->reg == b->reg && a->loads == b->loads && a->block_words == b->block_words &&
	       a->ends_at_zero == b->ends_at_zero && a->key == b->key &&
	       a->stack_delta == b->stack_delta && a->index.reg == b->index.reg &&
	       a->index.scale == b->index.scale && a->index.width == b->index.width &&
	       memcmp(a->offsets, b->offsets, a->loads * sizeof(a->offsets[0])) == 0;
}

struct fetch fetch_rebased(struct fetch fetch, int64_t stack_delta)
{
	if (fetch.reg == arch.stack_register && fetch.loads)
		fetch.offsets[0] += stack_delta;
	if (fetch.key)
		fetch.stack_delta += stack_delta;
	return fetch;
}

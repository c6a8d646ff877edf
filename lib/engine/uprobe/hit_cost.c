// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/hit_cost.h"

enum {
	RECORD_NS = 1000,
	LOAD_NS = 10,
	STACK_NS = 4000,
};

uint64_t hit_cost_ns(const struct site *site)
{
	uint64_t cost_ns = site->hit_ns + RECORD_NS + (site->has_stack ? STACK_NS : 0);

	vector_each(fetch, &site->fetches)
		cost_ns += (uint64_t)LOAD_NS * (fetch->loads + fetch->block_words);
	return cost_ns;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/site.h"

static bool fetch_equal(const struct fetch *a, const struct fetch *b)
{
	return a->reg == b->reg && a->loads == b->loads && a->block_words == b->block_words &&
	       memcmp(a->offsets, b->offsets, a->loads * sizeof(a->offsets[0])) == 0;
}

int site_slot(struct site *site, struct fetch fetch)
{
	vector_each(slot, &site->slots) {
		if (fetch_equal(&slot->fetch, &fetch))
			return (int)(slot - site->slots.items);
	}
	vector_push(&site->slots, { .fetch = fetch });
	return (int)site->slots.count - 1;
}

struct action *site_add_action(struct site *site, struct action action)
{
	size_t at = vector_bisect(&site->actions, it->kind <= action.kind);

	vector_insert(&site->actions, at, action);
	return &site->actions.items[at];
}

void site_free(struct site *site)
{
	vector_free(&site->slots);
	vector_free(&site->actions);
	free(site);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/site.h"

/* For pairing, which may add its fetches after the values have taken theirs, and for a filter. */
enum {
	RESERVED_WORDS = 10
};

/* What a hit costs where steps are cheap. On some virtual machines one takes 16 us. */
enum {
	EMULATED_NS = 1000,
	STEPPED_NS = 5000
};

int site_find_slot(const struct site *site, const struct fetch *fetch)
{
	vector_each(slot, &site->slots) {
		if (fetch_equal(slot, fetch))
			return (int)(slot - site->slots.items);
	}
	return NO_SLOT;
}

int site_slot(struct site *site, struct fetch fetch)
{
	int slot = site_find_slot(site, &fetch);

	if (slot != NO_SLOT)
		return slot;
	vector_push(&site->slots, fetch);
	return (int)site->slots.count - 1;
}

int site_spare_slot(struct site *site, struct fetch fetch)
{
	int slot = site_find_slot(site, &fetch);

	if (slot != NO_SLOT || site->is_defined ||
	    !fetch_budget_take(&site->budget, &fetch, RESERVED_WORDS + MOST_FILTER_FIELDS))
		return slot;
	return site_slot(site, fetch);
}

const struct filter *site_filter(const struct site *site)
{
	const struct traced *traced = site->actions.count == 1 ? site->actions.items->traced : NULL;

	return traced && traced->may_be_filtered ? traced->capture->filter : NULL;
}

/* Two probes fetch it in turn and must agree, so it cannot be where another thread may write. */
static bool is_steady(const struct fetch *fetch)
{
	return !fetch->loads || (fetch->loads == 1 && fetch->reg == arch.stack_register);
}

const struct filter *site_stack_filter(const struct site *site)
{
	const struct traced *traced = site->actions.count == 1 ? site->actions.items->traced : NULL;

	if (!site->has_stack || !traced || traced->may_be_filtered || !traced->capture->filter)
		return NULL;

	const struct filter *filter = traced->capture->filter;

	for (size_t i = 0; i < filter->field_count; i++) {
		if (!is_steady(&filter->fields[i].fetch))
			return NULL;
	}
	return filter;
}

uint64_t site_hit_ns(const struct site *site)
{
	return site->cost == PROBE_STEPPED ? STEPPED_NS : EMULATED_NS;
}

bool site_is_auxiliary(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (!action->lifetime)
			return false;
	}
	return true;
}

bool site_is_withdrawn(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (!action->lifetime || !action->lifetime->is_withdrawn)
			return false;
	}
	return true;
}

struct action *site_add_action(struct site *site, struct action action)
{
	size_t at = vector_bisect(&site->actions, it->kind < action.kind ||
							  (it->kind == action.kind &&
							   it->stack_delta <= action.stack_delta));

	vector_insert(&site->actions, at, action);
	return &site->actions.items[at];
}

void site_free(struct site *site)
{
	vector_free(&site->slots);
	vector_free(&site->actions);
	free(site);
}

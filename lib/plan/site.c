// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/site.h"

int site_find_fetch(const struct site *site, const struct fetch *fetch)
{
	vector_each(known, &site->fetches) {
		if (fetch_equal(known, fetch))
			return (int)(known - site->fetches.items);
	}
	return NO_FETCH;
}

int site_add_fetch(struct site *site, struct fetch fetch)
{
	int index = site_find_fetch(site, &fetch);

	if (index != NO_FETCH)
		return index;
	vector_push(&site->fetches, fetch);
	return (int)site->fetches.count - 1;
}

int site_try_fetch(struct site *site, struct fetch fetch, const struct capabilities *capabilities)
{
	int index = site_find_fetch(site, &fetch);

	if (index != NO_FETCH || site->is_sealed ||
	    (site->is_uretprobe && fetch.reg == NO_REGISTER) ||
	    !capabilities->fetches.take(&site->budget, &fetch, capabilities->reserved_words))
		return index;
	return site_add_fetch(site, fetch);
}

const struct traced *site_sole_traced(const struct site *site)
{
	return site->actions.count == 1 ? action_traced(site->actions.items) : NULL;
}

const struct filter *site_filter(const struct site *site)
{
	const struct traced *traced = site_sole_traced(site);

	return traced && traced->may_be_filtered ? traced->capture->filter : NULL;
}

/* Two probes fetch it in turn and must agree, so it cannot be where another thread may write. */
static bool is_steady(const struct filter *filter)
{
	const struct fetch *fetch = &filter->fetch;

	if (filter->kind != EXPR_COMPARE)
		return is_steady(filter->left) && is_steady(filter->right);
	return !fetch->loads || (fetch->loads == 1 && fetch->reg == arch.stack_register);
}

const struct filter *site_stack_filter(const struct site *site)
{
	const struct traced *traced = site_sole_traced(site);

	if (!site->has_stack || !traced || traced->may_be_filtered || !traced->capture->filter)
		return NULL;
	return is_steady(traced->capture->filter) ? traced->capture->filter : NULL;
}

struct period *site_return_period(const struct site *site, const struct action *action)
{
	return action->kind == ACTION_RETURN_SITE
		       ? map_get(site->return_sites, action->return_site.return_vaddr)
		       : NULL;
}

bool site_has_hook(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->kind == ACTION_HOOK || action->kind == ACTION_CATCH)
			return true;
	}
	return false;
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

/* Of two of one kind, the deeper frame's is first. */
static bool happens_no_later(const struct action *a, const struct action *b)
{
	/* What ended before the instruction, then what begins at it, then where it leads. */
	static const int turns[] = {
		[ACTION_RETURN_SITE] = 0, [ACTION_CATCH] = 1,	[ACTION_ENTER] = 2,
		[ACTION_POINT] = 3,	  [ACTION_HOOK] = 4,	[ACTION_LOOP] = 5,
		[ACTION_JUMP] = 6,	  [ACTION_JUMP_IN] = 7, [ACTION_CALL] = 8,
		[ACTION_RETURN] = 9,
	};

	if (a->kind == b->kind)
		return a->stack_delta <= b->stack_delta;
	return turns[a->kind] < turns[b->kind];
}

struct action *site_add_action(struct site *site, struct action action)
{
	size_t at = vector_bisect(&site->actions, happens_no_later(it, &action));

	vector_insert(&site->actions, at, action);
	return &site->actions.items[at];
}

void site_free(struct site *site)
{
	vector_free(&site->fetches);
	vector_free(&site->actions);
	free(site);
}

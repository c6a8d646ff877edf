// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/give_up.h"

#include "base/text.h"
#include "plan/library_exits.h"

static bool stays(const struct traced *traced)
{
	return traced && !traced->is_dropped;
}

static const struct file_plan *file_of(const struct plan *plan, const struct binary *binary)
{
	return map_get(&plan->files, (uintptr_t)binary);
}

/* NULL unless it is a function whose returns are probed in its own code. */
static const struct probed_exits *exits_of(const struct plan *plan, const struct traced *traced)
{
	if (!traced->has_returns || traced->is_import)
		return NULL;
	return map_get(&file_of(plan, traced->binary)->probed_exits, traced->vaddrs.start);
}

/* A RETURN or a JUMP may be that of several functions, which only their exit edges tell. */
static const struct traced *owner_of(const struct action *action)
{
	if (action->kind == ACTION_LOOP)
		return action->exit.looping;
	if (action->kind == ACTION_RETURN_SITE)
		return action->lifetime ? NULL : action->return_site.cause;
	return action_traced(action);
}

void give_up_list_owners(const struct plan *plan, traced_vector *out)
{
	vector_each(site, &plan->sites) {
		const struct traced *owner = NULL;

		vector_each(action, &(*site)->actions) {
			if (!owner && stays(owner_of(action)))
				owner = owner_of(action);
		}
		vector_push(out, owner);
	}
	vector_each(traced, &plan->functions) {
		const struct probed_exits *exits = stays(*traced) ? exits_of(plan, *traced) : NULL;

		for (const struct exit_edge *edge = exits ? exits->edges : NULL; edge;
		     edge = edge->next) {
			if (edge->site)
				out->items[edge->site->index] = *traced;
		}
	}
}

/* Alone, a later part would be reported as the function, for the calls that reach it. */
static void add_parts(const struct plan *plan, traced_vector *functions)
{
	vector_each(each, &plan->functions) {
		const struct traced *part = *each;
		bool is_listed = false, is_whole_listed = false;

		if (!part->is_part || !stays(part))
			continue;
		vector_each(traced, functions) {
			is_listed |= *traced == part;
			is_whole_listed |=
				(*traced)->binary == part->binary && !(*traced)->is_part &&
				text_equal((*traced)->function.name, part->function.name);
		}
		if (is_whole_listed && !is_listed)
			vector_push(functions, part);
	}
}

/* Other folders get these as const, and change them only through the plan. */
static void drop_from(const struct traced *traced, uint64_t time_ns)
{
	((struct traced *)traced)->is_dropped = true;
	((struct traced *)traced)->dropped_ns = time_ns;
}

static void refuse(const struct site *site)
{
	((struct site *)site)->is_refused = true;
}

static bool is_on(const struct probed_exits *exits)
{
	return exits && exits->period && !exits->period->is_withdrawn;
}

/* Adds them, and those of the functions that they jump to. */
static void add_chain(const struct file_plan *file, const struct probed_exits *exits,
		      struct map *needed)
{
	if (!is_on(exits) || !map_add(needed, (uintptr_t)exits))
		return;
	for (const struct exit_edge *edge = exits->edges; edge; edge = edge->next) {
		if (!edge->site)
			add_chain(file, map_get(&file->probed_exits, edge->target_vaddr), needed);
	}
}

static void list_needed_exits(const struct plan *plan, struct map *needed)
{
	vector_each(traced, &plan->functions) {
		if (stays(*traced))
			add_chain(file_of(plan, (*traced)->binary), exits_of(plan, *traced),
				  needed);
	}
	map_each(each, &plan->files) {
		map_each(item, &((const struct file_plan *)each->value)->probed_imports) {
			const struct probed_import *import = item->value;

			for (size_t i = 0; stays(import->traced) && i < import->chain_length; i++)
				map_add(needed, (uintptr_t)import->chain[i]);
		}
	}
}

static void end_needless_return_sites(const struct plan *plan, const struct map *needed,
				      struct withdrawal *withdrawal)
{
	vector_each(site, &plan->sites) {
		const struct map *exits = &file_of(plan, (*site)->binary)->probed_exits;

		vector_each(action, &(*site)->actions) {
			if (action->kind == ACTION_RETURN_SITE &&
			    !stays(action->return_site.cause) &&
			    !map_get(needed,
				     (uintptr_t)map_get(exits, action->return_site.callee_vaddr)))
				withdrawal_end_period(withdrawal,
						      site_return_period(*site, action));
		}
	}
}

static void end_needless(const struct plan *plan, struct withdrawal *withdrawal)
{
	AUTO(map_free) struct map needed = { 0 };

	list_needed_exits(plan, &needed);
	map_each(each, &plan->files) {
		map_each(item, &((const struct file_plan *)each->value)->probed_exits) {
			if (!map_get(&needed, (uintptr_t)item->value))
				withdrawal_end_period(withdrawal,
						      ((struct probed_exits *)item->value)->period);
		}
	}
	end_needless_return_sites(plan, &needed, withdrawal);
}

/* An earlier withdrawal may still be under way, and relies on its old sites until it is over. */
static bool goes_on(const struct period *period, const struct map *ending)
{
	return period && period->until_ns == UINT64_MAX && !map_get(ending, (uintptr_t)period);
}

static void list_exit_sites(const struct file_plan *file, const struct map *ending, struct map *out)
{
	map_each(item, &file->probed_exits) {
		const struct probed_exits *exits = item->value;

		for (const struct exit_edge *edge = exits->edges;
		     edge && goes_on(exits->period, ending); edge = edge->next)
			map_add(out, (uintptr_t)edge->site);
	}
}

static bool has_use(const struct site *site, const struct map *ending)
{
	vector_each(action, &site->actions) {
		if (stays(owner_of(action)) || goes_on(site_return_period(site, action), ending))
			return true;
	}
	return site_has_hook(site);
}

static void refuse_useless(const struct plan *plan, const struct withdrawal *withdrawal)
{
	AUTO(map_free) struct map ending = { 0 };
	AUTO(map_free) struct map exit_sites = { 0 };

	vector_each(period, &withdrawal->ending)
		map_add(&ending, (uintptr_t)*period);
	map_each(each, &plan->files)
		list_exit_sites(each->value, &ending, &exit_sites);
	vector_each(site, &plan->sites) {
		if (!map_get(&exit_sites, (uintptr_t)*site) && !has_use(*site, &ending))
			refuse(*site);
	}
}

void give_up_begin(struct give_up *give_up, struct plan *plan, const tail_caller_vector *seen)
{
	struct withdrawal *withdrawal = &give_up->withdrawal;

	add_parts(plan, &give_up->functions);
	vector_each(traced, &give_up->functions) {
		const struct probed_exits *exits = exits_of(plan, *traced);

		drop_from(*traced, UINT64_MAX);
		withdrawal_end_period(withdrawal, exits ? exits->period : NULL);
	}
	vector_each(site, &give_up->helpers)
		refuse(*site);
	auxiliary_withdraw_refused(plan, &give_up->helpers, withdrawal);
	end_needless(plan, withdrawal);
	auxiliary_rescue(plan, seen, withdrawal);
	refuse_useless(plan, withdrawal);
}

void give_up_complete(const struct give_up *give_up, uint64_t time_ns)
{
	vector_each(traced, &give_up->functions)
		drop_from(*traced, time_ns);
	auxiliary_end(&give_up->withdrawal, time_ns);
	auxiliary_begin(&give_up->withdrawal, time_ns);
}

void give_up_free(struct give_up *give_up)
{
	vector_free(&give_up->functions);
	vector_free(&give_up->helpers);
	withdrawal_free(&give_up->withdrawal);
}

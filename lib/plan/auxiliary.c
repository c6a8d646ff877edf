// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/auxiliary.h"

#include <sys/param.h>

#include "plan/libcalls.h"
#include "plan/library_exits.h"

enum {
	CALL_SITES_PER_STEP = 1000 /* their functions take some tens of milliseconds to decode */
};

static bool end_period(struct withdrawal *withdrawal, struct period *period)
{
	if (!period || period->is_withdrawn)
		return false;
	period->is_withdrawn = true;
	vector_push(&withdrawal->ending, period);
	return true;
}

/* Whether it is this withdrawal that ends the period, and not an earlier one. */
static bool is_ending(const struct period *period)
{
	return period && period->is_withdrawn && period->until_ns == UINT64_MAX;
}

static bool is_ending_exit(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->kind != ACTION_RETURN_SITE && is_ending(action->lifetime))
			return true;
	}
	return false;
}

/* A function's exits go together, or a missed return could be made up for by a later call's. */
static void end_sharers(struct object *object, struct withdrawal *withdrawal)
{
	size_t before = withdrawal->ending.count;

	map_each(slot, &object->coverages) {
		const struct coverage *coverage = slot->value;

		for (const struct way_out *way = coverage->ways_out; way; way = way->next) {
			if (coverage->is_auxiliary && way->site && is_ending_exit(way->site))
				end_period(withdrawal, coverage->period);
		}
	}
	if (withdrawal->ending.count > before)
		end_sharers(object, withdrawal);
}

static bool has_ending(const struct coverage *const *chain, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (is_ending(chain[i]->period))
			return true;
	}
	return false;
}

static void end_callees(struct object *object, struct withdrawal *withdrawal)
{
	map_each(slot, &object->callees) {
		const struct callee *callee = slot->value;

		if (!has_ending(callee->chain, callee->chain_length) ||
		    !end_period(withdrawal, callee->period))
			continue;
		withdrawal->importer = object->binary;
		map_put(&withdrawal->imports, callee->import->slot_vaddr, callee->traced);
		if (callee->import->stub_vaddr)
			map_put(&withdrawal->imports, callee->import->stub_vaddr, callee->traced);
	}
}

static void list_exits(const struct callee *callee, site_vector *out)
{
	for (size_t i = 0; i < callee->chain_length; i++) {
		for (const struct way_out *way = callee->chain[i]->ways_out; way; way = way->next) {
			if (way->site && site_is_auxiliary(way->site) &&
			    !site_is_withdrawn(way->site))
				vector_push(out, way->site);
		}
	}
}

void auxiliary_list_library_exits(const struct plan *plan, site_vector *out)
{
	map_each(each, &plan->objects) {
		const struct object *object = each->value;

		map_each(slot, &object->callees)
			list_exits(slot->value, out);
	}
}

static void expose(struct withdrawal *withdrawal, const struct traced *traced)
{
	vector_each(known, &withdrawal->exposed) {
		if (*known == traced)
			return;
	}
	vector_push(&withdrawal->exposed, traced);
}

static void land_jumper(struct object *object, struct traced *traced,
			const tail_caller_vector *seen, struct withdrawal *withdrawal)
{
	AUTO(vector_free) coverage_vector chain = { 0 };

	if (traced->binary == object->binary && traced->has_returns && !traced->is_dropped)
		exits_list_chain(object, traced->vaddrs.start, &chain);
	if (!has_ending(chain.items, chain.count))
		return;
	expose(withdrawal, traced);
	map_put(&object->leaking, traced->vaddrs.start, traced);
	object->cause = traced;
	vector_each(caller, seen) {
		if (caller->traced == traced)
			return_sites_add_at(object, caller->return_vaddr);
	}
}

static void land_jumpers(struct object *object, const tail_caller_vector *seen,
			 struct withdrawal *withdrawal)
{
	vector_each(traced, &object->plan->functions)
		land_jumper(object, *traced, seen, withdrawal);
	return_sites_add_for_leaks(object, MOST_REPLACING_LANDINGS);
}

static struct period *landing_period(const struct site *site, const struct action *action)
{
	return action->kind == ACTION_RETURN_SITE ? map_get(site->landings, action->target_vaddr)
						  : NULL;
}

/* Nothing is to rely on the sites from `first` on until they are armed. */
static void postpone(struct withdrawal *withdrawal, const struct plan *plan, size_t first)
{
	for (size_t i = first; i < plan->sites.count; i++) {
		const struct site *site = plan->sites.items[i];

		vector_each(action, &site->actions) {
			struct period *period = landing_period(site, action);

			period->from_ns = UINT64_MAX;
			vector_push(&withdrawal->beginning, period);
		}
	}
}

static void end_sites(struct plan *plan, const site_vector *sites, struct withdrawal *withdrawal)
{
	vector_each(site, sites) {
		vector_each(action, &(*site)->actions) {
			if (end_period(withdrawal, action->lifetime) &&
			    action->kind == ACTION_RETURN_SITE)
				expose(withdrawal, (*site)->cause);
		}
	}
	map_each(slot, &plan->objects)
		end_sharers(slot->value, withdrawal);
	map_each(slot, &plan->objects)
		end_callees(slot->value, withdrawal);
}

void auxiliary_withdraw(struct plan *plan, const site_vector *sites, const tail_caller_vector *seen,
			struct withdrawal *out)
{
	AUTO(vector_free) site_vector library_exits = { 0 };
	size_t first = plan->sites.count;

	end_sites(plan, sites, out);
	if (out->importer) {
		auxiliary_list_library_exits(plan, &library_exits);
		end_sites(plan, &library_exits, out);
		xrefs_find(out->importer, &out->imports, &out->call_sites);
	}
	map_each(slot, &plan->objects)
		land_jumpers(slot->value, seen, out);
	postpone(out, plan, first);
}

bool auxiliary_replace(struct plan *plan, struct withdrawal *withdrawal)
{
	if (!withdrawal->call_sites.count)
		return true;

	struct object *object = object_of(plan, withdrawal->importer);
	size_t first = plan->sites.count, left = withdrawal->call_sites.count - withdrawal->landed;
	size_t count = MIN(left, CALL_SITES_PER_STEP);

	libcalls_land(object, &withdrawal->imports,
		      withdrawal->call_sites.items + withdrawal->landed, count);
	withdrawal->landed += count;
	if (count == left)
		return_sites_add_for_leaks(object, MOST_LANDINGS);
	postpone(withdrawal, plan, first);
	return count == left;
}

void auxiliary_end(const struct withdrawal *withdrawal, uint64_t time_ns)
{
	vector_each(period, &withdrawal->ending)
		(*period)->until_ns = time_ns;
}

void auxiliary_begin(const struct withdrawal *withdrawal, uint64_t time_ns)
{
	vector_each(period, &withdrawal->beginning)
		(*period)->from_ns = time_ns;
}

void withdrawal_free(struct withdrawal *withdrawal)
{
	vector_free(&withdrawal->ending);
	vector_free(&withdrawal->beginning);
	vector_free(&withdrawal->exposed);
	map_free(&withdrawal->imports);
	vector_free(&withdrawal->call_sites);
	*withdrawal = (struct withdrawal){ 0 };
}

static void end_refused_exits(struct object *object, struct withdrawal *withdrawal)
{
	map_each(slot, &object->coverages) {
		const struct coverage *coverage = slot->value;

		for (const struct way_out *way = coverage->ways_out; way; way = way->next) {
			if (way->site && way->site->is_refused)
				end_period(withdrawal, coverage->period);
		}
	}
	end_sharers(object, withdrawal);
}

void auxiliary_refuse(struct plan *plan, const site_vector *sites)
{
	AUTO(withdrawal_free) struct withdrawal withdrawal = { 0 };

	if (!sites->count)
		return;
	vector_each(site, sites) {
		vector_each(action, &(*site)->actions)
			end_period(&withdrawal, landing_period(*site, action));
	}
	map_each(slot, &plan->objects)
		end_refused_exits(slot->value, &withdrawal);
	map_each(slot, &plan->objects)
		end_callees(slot->value, &withdrawal);
	auxiliary_end(&withdrawal, 0);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/auxiliary.h"

#include <sys/param.h>

#include "plan/libcalls.h"
#include "plan/library_exits.h"

enum {
	CALL_SITES_PER_STEP = 1000 /* their functions take some tens of milliseconds to decode */
};

bool withdrawal_end_period(struct withdrawal *withdrawal, struct period *period)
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
static void end_sharers(struct file_plan *file, struct withdrawal *withdrawal)
{
	size_t before = withdrawal->ending.count;

	map_each(item, &file->probed_exits) {
		const struct probed_exits *probed = item->value;

		for (const struct exit_edge *edge = probed->edges; edge; edge = edge->next) {
			if (probed->is_auxiliary && edge->site && is_ending_exit(edge->site))
				withdrawal_end_period(withdrawal, probed->period);
		}
	}
	if (withdrawal->ending.count > before)
		end_sharers(file, withdrawal);
}

static bool has_ending(const struct probed_exits *const *chain, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (is_ending(chain[i]->period))
			return true;
	}
	return false;
}

static void end_probed_imports(struct file_plan *file, struct withdrawal *withdrawal)
{
	map_each(item, &file->probed_imports) {
		const struct probed_import *probed_import = item->value;

		if (!has_ending(probed_import->chain, probed_import->chain_length) ||
		    !withdrawal_end_period(withdrawal, probed_import->period))
			continue;
		withdrawal->importer = file->binary;
		map_put(&withdrawal->imports, probed_import->import->slot_vaddr,
			probed_import->traced);
		if (probed_import->import->stub_vaddr)
			map_put(&withdrawal->imports, probed_import->import->stub_vaddr,
				probed_import->traced);
	}
}

static void list_exits(const struct probed_import *probed_import, site_vector *out)
{
	for (size_t i = 0; i < probed_import->chain_length; i++) {
		for (const struct exit_edge *edge = probed_import->chain[i]->edges; edge;
		     edge = edge->next) {
			if (edge->site && site_is_auxiliary(edge->site) &&
			    !site_is_withdrawn(edge->site))
				vector_push(out, edge->site);
		}
	}
}

void auxiliary_list_library_exits(const struct plan *plan, site_vector *out)
{
	map_each(each, &plan->files) {
		const struct file_plan *file = each->value;

		map_each(item, &file->probed_imports)
			list_exits(item->value, out);
	}
}

static void expose(struct withdrawal *withdrawal, const struct traced *traced)
{
	if (!traced || traced->is_dropped)
		return;
	vector_each(known, &withdrawal->exposed) {
		if (*known == traced)
			return;
	}
	vector_push(&withdrawal->exposed, traced);
}

static void rescue_tail_caller(struct file_plan *file, struct traced *traced,
			       const tail_caller_vector *seen, struct withdrawal *withdrawal)
{
	AUTO(vector_free) probed_exits_vector chain = { 0 };

	if (traced->binary == file->binary && traced->has_returns && !traced->is_dropped)
		exits_list_chain(file, traced->vaddrs.start, &chain);
	if (!has_ending(chain.items, chain.count))
		return;
	expose(withdrawal, traced);
	if (!seen)
		return;
	map_put(&file->pending_callees, traced->vaddrs.start, traced);
	file->cause = traced;
	vector_each(caller, seen) {
		if (caller->traced == traced)
			return_sites_add_at(file, caller->return_vaddr);
	}
}

static void rescue_tail_callers(struct file_plan *file, const tail_caller_vector *seen,
				struct withdrawal *withdrawal)
{
	vector_each(traced, &file->plan->functions)
		rescue_tail_caller(file, *traced, seen, withdrawal);
	if (seen)
		return_sites_add_pending(file, MAX_REPLACING_RETURN_SITES);
}

/* Nothing is to rely on the sites from `first` on until they are armed. */
static void postpone(struct withdrawal *withdrawal, const struct plan *plan, size_t first)
{
	for (size_t i = first; i < plan->sites.count; i++) {
		const struct site *site = plan->sites.items[i];

		vector_each(action, &site->actions) {
			struct period *period = site_return_period(site, action);

			period->from_ns = UINT64_MAX;
			vector_push(&withdrawal->beginning, period);
		}
	}
}

/* It is const for the sake of later stages. The plan made it, and may change it. */
static struct period *lifetime_of(const struct action *action)
{
	return (struct period *)action->lifetime;
}

/* Ends what is of no use without the periods that are ending. */
static void end_dependants(struct plan *plan, struct withdrawal *withdrawal)
{
	map_each(item, &plan->files)
		end_sharers(item->value, withdrawal);
	map_each(item, &plan->files)
		end_probed_imports(item->value, withdrawal);
}

static void end_sites(struct plan *plan, const site_vector *sites, struct withdrawal *withdrawal)
{
	vector_each(site, sites) {
		vector_each(action, &(*site)->actions) {
			if (withdrawal_end_period(withdrawal, lifetime_of(action)) &&
			    action->kind == ACTION_RETURN_SITE)
				expose(withdrawal, (*site)->cause);
		}
	}
	end_dependants(plan, withdrawal);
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
	map_each(item, &plan->files)
		rescue_tail_callers(item->value, seen, out);
	postpone(out, plan, first);
}

bool auxiliary_replace(struct plan *plan, struct withdrawal *withdrawal)
{
	if (!withdrawal->call_sites.count)
		return true;

	struct file_plan *file = file_plan_of(plan, withdrawal->importer);
	size_t first = plan->sites.count,
	       left = withdrawal->call_sites.count - withdrawal->planned_count;
	size_t count = MIN(left, CALL_SITES_PER_STEP);

	libcalls_add_return_sites(file, &withdrawal->imports,
				  withdrawal->call_sites.items + withdrawal->planned_count, count);
	withdrawal->planned_count += count;
	if (count == left)
		return_sites_add_pending(file, MAX_RETURN_SITES);
	postpone(withdrawal, plan, first);
	return count == left;
}

void auxiliary_end(const struct withdrawal *withdrawal, uint64_t time_ns)
{
	vector_each(period, &withdrawal->ending)
		(*period)->until_ns = MIN((*period)->until_ns, time_ns);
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

static void end_refused_exits(struct file_plan *file, struct withdrawal *withdrawal)
{
	map_each(item, &file->probed_exits) {
		const struct probed_exits *probed = item->value;

		for (const struct exit_edge *edge = probed->edges; edge; edge = edge->next) {
			if (edge->site && edge->site->is_refused)
				withdrawal_end_period(withdrawal, probed->period);
		}
	}
}

void auxiliary_withdraw_refused(struct plan *plan, const site_vector *sites, struct withdrawal *out)
{
	vector_each(site, sites) {
		vector_each(action, &(*site)->actions) {
			if (withdrawal_end_period(out, site_return_period(*site, action)))
				expose(out, action->return_site.cause);
		}
	}
	map_each(item, &plan->files)
		end_refused_exits(item->value, out);
	end_dependants(plan, out);
}

void auxiliary_rescue(struct plan *plan, const tail_caller_vector *seen,
		      struct withdrawal *withdrawal)
{
	size_t first = plan->sites.count;

	end_dependants(plan, withdrawal);
	map_each(item, &withdrawal->imports)
		expose(withdrawal, item->value);
	map_each(item, &plan->files)
		rescue_tail_callers(item->value, seen, withdrawal);
	postpone(withdrawal, plan, first);
}

void auxiliary_refuse(struct plan *plan, const site_vector *sites)
{
	AUTO(withdrawal_free) struct withdrawal withdrawal = { 0 };

	if (!sites->count)
		return;
	auxiliary_withdraw_refused(plan, sites, &withdrawal);
	auxiliary_end(&withdrawal, 0);
}

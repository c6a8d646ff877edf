// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/return_sites.h"

#include "arch/hit.h"
#include "binary/lsda.h"
#include "binary/symbols.h"
#include "plan/plan_values.h"

enum {
	MAX_ROUNDS = 3
};

/* After a longjmp, a branch could reach a return site with the old return address still below. */
static bool calls_setjmp(const struct cfg *cfg)
{
	vector_each(step, &cfg->instructions) {
		const char *name = step->flow == FLOW_CALL ? cfg_callee_name(cfg, step) : NULL;

		if (name && strstr(name, "setjmp"))
			return true;
	}
	return false;
}

/* Whether the code can get there by other ways than a return from the call. */
static bool is_shared(const struct cfg *cfg, const struct instruction *call,
		      const struct place *return_site)
{
	for (const struct instruction *step = call + 1; step <= return_site->instruction; step++) {
		if (cfg_is_target(cfg, step))
			return true;
	}
	return cfg->has_hidden_targets;
}

/* One may follow a call that never returns. */
static bool may_be_landing_pad(struct binary *binary, uint64_t vaddr)
{
	const struct fde_extent *frame = fde_extent(binary, vaddr);
	AUTO(vector_free) lsda_site_vector sites = { 0 };

	if (binary->is_go || (frame && !lsda_read(binary, frame, &sites)))
		return true;
	vector_each(site, &sites) {
		if (site->landing_pad == vaddr)
			return true;
	}
	return false;
}

/* Where one call follows another and only a return leads between them, its address is the pc. */
static void spare_return_address(const struct cfg *cfg, const struct instruction *call,
				 struct place *place)
{
	if (place->instruction != call + 1 || place->instruction->flow != FLOW_CALL ||
	    is_shared(cfg, call, place) ||
	    may_be_landing_pad(cfg->binary, place->instruction->vaddr))
		return;
	place->caller = CALLER_IN_REGISTER;
	place->caller_at = hit_facts.program_counter;
}

bool return_sites_add(struct file_plan *file, const struct cfg *cfg, const struct instruction *call,
		      enum call_relation relation)
{
	uint64_t return_vaddr = call->vaddr + call->length;
	struct constraints constraints = file_plan_result_constraints(file, call->vaddr);
	struct site *site = map_get(&file->sites, return_vaddr);
	struct place place;

	if (map_get(&file->return_sites, return_vaddr)) {
		if (site)
			plan_values_fetch_result_at(file, site, file->cause);
		return true;
	}
	if (!place_return_site(cfg, call, constraints, &place) ||
	    (cfg_is_target(cfg, place.instruction) && calls_setjmp(cfg)))
		return false;
	if (constraints.capabilities->calls_its_stubs)
		spare_return_address(cfg, call, &place);
	site = file_plan_site(file, place.instruction);

	struct action *action = file_plan_add_action(file, site, &place, ACTION_RETURN_SITE);
	struct period *period = file_plan_new_period(file);

	action->return_site.return_vaddr = return_vaddr;
	action->return_site.callee_vaddr = call->is_indirect ? 0 : call->target;
	action->return_site.cause = file->cause;
	action->return_site.follows_own_call = relation == CALLS_TRACED;
	if (relation == MAY_REACH_TRACED || is_shared(cfg, call, &place))
		action->lifetime = period;
	plan_values_fetch_result_at(file, site, file->cause);
	map_put(&file->return_sites, return_vaddr, period);
	return true;
}

void return_sites_add_at(struct file_plan *file, uint64_t return_vaddr)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent;
	struct error unused;

	if (file->binary->is_go || !symbols_extent(file->binary, return_vaddr - 1, &extent) ||
	    !cfg_read(file->binary, extent.start, &cfg, &unused))
		return;

	const struct instruction *call = cfg_around(&cfg, return_vaddr - 1);

	if (call && call->flow == FLOW_CALL && call->vaddr + call->length == return_vaddr)
		return_sites_add(file, &cfg, call, MAY_REACH_TRACED);
}

static void visit_caller(void *context, const struct call_site *call_site)
{
	struct file_plan *file = context;
	struct traced *traced = file->cause = call_site->value;

	if (call_site->instruction->flow == FLOW_CALL)
		return_sites_add(file, call_site->cfg, call_site->instruction,
				 call_site->target == traced->vaddrs.start ? CALLS_TRACED
									   : MAY_REACH_TRACED);
	else if (call_site->cfg->entry_vaddr != call_site->target)
		map_put(&file->pending_callees, call_site->cfg->entry_vaddr, call_site->value);
}

void return_sites_add_pending(struct file_plan *file, size_t limit)
{
	/* A function that is itself jumped to returns to the callers of the one that jumped. */
	for (int round = 0; round < MAX_ROUNDS && !file->binary->is_go; round++) {
		AUTO(map_free) struct map targets = file->pending_callees;

		file->pending_callees = (struct map){ 0 };
		call_sites_visit(file->binary, &targets, limit, visit_caller, file);
	}
	map_free(&file->pending_callees);
}

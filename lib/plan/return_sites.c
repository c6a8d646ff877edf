// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/return_sites.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "plan/plan_values.h"

enum {
	MOST_ROUNDS = 3
};

/* After a longjmp, a branch could reach a landing with the old return address still below. */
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
		      const struct place *landing)
{
	for (const struct instruction *step = call + 1; step <= landing->instruction; step++) {
		if (cfg_is_target(cfg, step))
			return true;
	}
	return cfg->has_hidden_targets;
}

bool return_sites_add(struct object *object, const struct cfg *cfg, const struct instruction *call,
		      enum landing_use use)
{
	uint64_t return_vaddr = call->vaddr + call->length;
	struct needs needs = object_result_needs(object, call->vaddr);
	struct site *site = map_get(&object->sites, return_vaddr);
	struct place place;

	if (map_get(&object->landings, return_vaddr)) {
		if (site)
			captures_fetch_result_at(object, site, object->cause);
		return true;
	}
	if (!place_return_site(cfg, call, needs, &place) ||
	    (cfg_is_target(cfg, place.instruction) && calls_setjmp(cfg)))
		return false;
	site = object_site(object, place.instruction);

	struct action *action = object_add_action(object, site, &place, ACTION_RETURN_SITE);
	struct period *period = object_new_period(object);

	action->target_vaddr = return_vaddr;
	action->follows_own_call = use == LANDING_ALWAYS;
	if (use == LANDING_SOMETIMES || is_shared(cfg, call, &place))
		action->lifetime = period;
	captures_fetch_result_at(object, site, object->cause);
	map_put(&object->landings, return_vaddr, period);
	return true;
}

void return_sites_add_at(struct object *object, uint64_t return_vaddr)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent;
	struct error unused;

	if (object->binary->is_go || !symbols_extent(object->binary, return_vaddr - 1, &extent) ||
	    !cfg_read(object->binary, extent.start, &cfg, &unused))
		return;

	const struct instruction *call = cfg_around(&cfg, return_vaddr - 1);

	if (call && call->flow == FLOW_CALL && call->vaddr + call->length == return_vaddr)
		return_sites_add(object, &cfg, call, LANDING_SOMETIMES);
}

static void land(void *context, const struct call_site *use)
{
	struct object *object = context;
	struct traced *traced = object->cause = use->value;

	if (use->instruction->flow == FLOW_CALL)
		return_sites_add(object, use->cfg, use->instruction,
				 use->target == traced->vaddrs.start ? LANDING_ALWAYS
								     : LANDING_SOMETIMES);
	else if (use->cfg->entry_vaddr != use->target)
		map_put(&object->leaking, use->cfg->entry_vaddr, use->value);
}

void return_sites_add_for_leaks(struct object *object, size_t limit)
{
	/* A function that is itself jumped to returns to the callers of the one that jumped. */
	for (int round = 0; round < MOST_ROUNDS && !object->binary->is_go; round++) {
		AUTO(map_free) struct map targets = object->leaking;

		object->leaking = (struct map){ 0 };
		call_sites_visit(object->binary, &targets, limit, land, object);
	}
	map_free(&object->leaking);
}

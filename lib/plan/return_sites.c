// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/return_sites.h"

#include "base/text.h"
#include "binary/symbols.h"
#include "plan/captures.h"

enum {
	MOST_ROUNDS = 3
};

static void visit_register_uses(struct object *object, struct use use, uint64_t loaded,
				use_fn *visit, void *context)
{
	vector_each(step, &use.cfg->instructions) {
		if (!step->is_indirect)
			continue;

		struct operand target = cfg_effects(use.cfg, step).target;

		use.instruction = step;
		use.via_register = target.reg;
		if (!target.is_memory && target.reg != NO_REGISTER &&
		    (loaded & REGISTER_BIT(target.reg)))
			visit(object, &use, context);
	}
}

/* Checks what the scan found against the decoded function. */
static void visit_reference(struct object *object, struct use use, use_fn *visit, void *context)
{
	struct operand address;
	bool loads_slot = cfg_address(use.cfg, use.instruction, &address) && address.is_memory &&
			  (uint64_t)address.offset == use.target;

	if (use.instruction->target == use.target || (loads_slot && use.instruction->is_indirect))
		visit(object, &use, context);
	else if (loads_slot)
		visit_register_uses(object, use, cfg_effects(use.cfg, use.instruction).written,
				    visit, context);
}

void call_sites_visit_references(struct object *object, const struct map *targets,
				 const struct xref *references, size_t count, use_fn *visit,
				 void *context)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent = { 0 };
	struct error unused;
	bool is_read = false;

	for (const struct xref *reference = references; count--; reference++) {
		uint64_t from = reference->from_vaddr;

		if (!range_has(extent, from)) {
			cfg_free(&cfg);
			is_read = symbols_extent(object->binary, from, &extent) &&
				  cfg_read(object->binary, extent.start, &cfg, &unused);
		}

		struct use use = {
			.cfg = &cfg,
			.instruction = is_read ? cfg_around(&cfg, from) : NULL,
			.target = reference->to_vaddr,
			.value = map_get(targets, reference->to_vaddr),
			.via_register = NO_REGISTER,
		};

		if (use.instruction && !imports_is_in_stubs(object->binary, from))
			visit_reference(object, use, visit, context);
	}
}

void call_sites_visit(struct object *object, const struct map *targets, size_t limit, use_fn *visit,
		      void *context)
{
	AUTO(vector_free) xref_vector references = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	size_t kept = 0;

	xrefs_find(object->binary, targets, &references);
	xrefs_count(&references, &counts);
	vector_each(reference, &references) {
		if ((uintptr_t)map_get(&counts, reference->to_vaddr) <= limit)
			references.items[kept++] = *reference;
	}
	call_sites_visit_references(object, targets, references.items, kept, visit, context);
}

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
			captures_fetch_result_at(site, object->cause);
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
	captures_fetch_result_at(site, object->cause);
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

static void land(struct object *object, const struct use *use, void *context)
{
	struct traced *traced = object->cause = use->value;

	(void)context;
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
		call_sites_visit(object, &targets, limit, land, NULL);
	}
	map_free(&object->leaking);
}

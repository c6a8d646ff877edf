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
	vector_each(step, &use.body->instructions) {
		if (!step->is_indirect)
			continue;

		struct operand target = body_effects(use.body, step).target;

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
	bool loads_slot = body_address(use.body, use.instruction, &address) && address.is_memory &&
			  (uint64_t)address.offset == use.target;

	if (use.instruction->target == use.target || (loads_slot && use.instruction->is_indirect))
		visit(object, &use, context);
	else if (loads_slot)
		visit_register_uses(object, use, body_effects(use.body, use.instruction).written,
				    visit, context);
}

void callers_visit_references(struct object *object, const struct map *targets,
			      const struct reference *references, size_t count, use_fn *visit,
			      void *context)
{
	AUTO(body_free) struct body body = { 0 };
	struct range extent = { 0 };
	struct error unused;
	bool is_read = false;

	for (const struct reference *reference = references; count--; reference++) {
		uint64_t from = reference->from_vaddr;

		if (!range_has(extent, from)) {
			body_free(&body);
			is_read = symbols_extent(object->binary, from, &extent) &&
				  body_read(object->binary, extent.start, &body, &unused);
		}

		struct use use = {
			.body = &body,
			.instruction = is_read ? body_around(&body, from) : NULL,
			.target = reference->to_vaddr,
			.value = map_get(targets, reference->to_vaddr),
			.via_register = NO_REGISTER,
		};

		if (use.instruction && !imports_is_in_stubs(object->binary, from))
			visit_reference(object, use, visit, context);
	}
}

void callers_visit(struct object *object, const struct map *targets, size_t limit, use_fn *visit,
		   void *context)
{
	AUTO(vector_free) reference_vector references = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	size_t kept = 0;

	branches_find(object->binary, targets, &references);
	branches_count(&references, &counts);
	vector_each(reference, &references) {
		if ((uintptr_t)map_get(&counts, reference->to_vaddr) <= limit)
			references.items[kept++] = *reference;
	}
	callers_visit_references(object, targets, references.items, kept, visit, context);
}

/* After a longjmp, a branch could reach a landing with the old return address still below. */
static bool calls_setjmp(const struct body *body)
{
	vector_each(step, &body->instructions) {
		const char *name = step->flow == FLOW_CALL ? body_callee_name(body, step) : NULL;

		if (name && strstr(name, "setjmp"))
			return true;
	}
	return false;
}

/* Whether the code can get there by other ways than a return from the call. */
static bool is_shared(const struct body *body, const struct instruction *call,
		      const struct place *landing)
{
	for (const struct instruction *step = call + 1; step <= landing->instruction; step++) {
		if (body_is_target(body, step))
			return true;
	}
	return body->has_hidden_targets;
}

bool callers_plant_landing(struct object *object, const struct body *body,
			   const struct instruction *call, enum landing_use use)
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
	if (!place_landing(body, call, needs, &place) ||
	    (body_is_target(body, place.instruction) && calls_setjmp(body)))
		return false;
	site = object_site(object, place.instruction);

	struct action *action = object_add_action(object, site, &place, ACTION_LANDING);
	struct period *period = object_new_period(object);

	action->target_vaddr = return_vaddr;
	action->follows_own_call = use == LANDING_ALWAYS;
	if (use == LANDING_SOMETIMES || is_shared(body, call, &place))
		action->lifetime = period;
	captures_fetch_result_at(site, object->cause);
	map_put(&object->landings, return_vaddr, period);
	return true;
}

void callers_land_at(struct object *object, uint64_t return_vaddr)
{
	AUTO(body_free) struct body body = { 0 };
	struct range extent;
	struct error unused;

	if (object->binary->is_go || !symbols_extent(object->binary, return_vaddr - 1, &extent) ||
	    !body_read(object->binary, extent.start, &body, &unused))
		return;

	const struct instruction *call = body_around(&body, return_vaddr - 1);

	if (call && call->flow == FLOW_CALL && call->vaddr + call->length == return_vaddr)
		callers_plant_landing(object, &body, call, LANDING_SOMETIMES);
}

static void land(struct object *object, const struct use *use, void *context)
{
	struct traced *traced = object->cause = use->value;

	(void)context;
	if (use->instruction->flow == FLOW_CALL)
		callers_plant_landing(object, use->body, use->instruction,
				      use->target == traced->vaddrs.start ? LANDING_ALWAYS
									  : LANDING_SOMETIMES);
	else if (use->body->entry_vaddr != use->target)
		map_put(&object->leaking, use->body->entry_vaddr, use->value);
}

void callers_land_leaks(struct object *object, size_t limit)
{
	/* A function that is itself jumped to returns to the callers of the one that jumped. */
	for (int round = 0; round < MOST_ROUNDS && !object->binary->is_go; round++) {
		AUTO(map_free) struct map targets = object->leaking;

		object->leaking = (struct map){ 0 };
		callers_visit(object, &targets, limit, land, NULL);
	}
	map_free(&object->leaking);
}

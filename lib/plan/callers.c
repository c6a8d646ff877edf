// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/callers.h"

#include "base/text.h"
#include "binary/branches.h"
#include "binary/symbols.h"
#include "plan/captures.h"

/* Defining probes takes quadratic time, and a function can have thousands of callers. */
enum {
	MOST_LANDINGS = 64,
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

static void count_references(const reference_vector *references, struct map *counts)
{
	vector_each(reference, references)
		map_put(counts, reference->to_vaddr,
			(void *)((uintptr_t)map_get(counts, reference->to_vaddr) + 1));
}

void callers_visit(struct object *object, const struct map *targets, size_t limit, use_fn *visit,
		   void *context)
{
	AUTO(vector_free) reference_vector references = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	AUTO(body_free) struct body body = { 0 };
	struct range extent = { 0 };
	struct error unused;
	bool is_read = false;

	branches_find(object->binary, targets, &references);
	count_references(&references, &counts);
	vector_each(reference, &references) {
		uint64_t from = reference->from_vaddr;

		if ((uintptr_t)map_get(&counts, reference->to_vaddr) > limit)
			continue;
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

/* After a longjmp, a branch could reach a landing with the old return address still below. */
static bool calls_setjmp(const struct body *body)
{
	vector_each(step, &body->instructions) {
		if (step->flow != FLOW_CALL)
			continue;

		const struct import *import =
			step->is_indirect ? imports_by_slot(body->binary,
							    body_effects(body, step).target.offset)
					  : imports_by_stub(body->binary, step->target);
		struct symbols own = symbols_at(body->binary, step->target);
		const char *name = import ? import->raw : own.count ? own.items[0].raw : NULL;

		if (name && strstr(name, "setjmp"))
			return true;
	}
	return false;
}

bool callers_plant_landing(struct object *object, const struct body *body,
			   const struct instruction *call)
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
	object_add_action(object, site, &place, ACTION_LANDING)->target_vaddr = return_vaddr;
	captures_fetch_result_at(site, object->cause);
	map_add(&object->landings, return_vaddr);
	return true;
}

static void land(struct object *object, const struct use *use, void *context)
{
	(void)context;
	object->cause = use->value;
	if (use->instruction->flow == FLOW_CALL)
		callers_plant_landing(object, use->body, use->instruction);
	else if (use->body->entry_vaddr != use->target)
		map_put(&object->leaking, use->body->entry_vaddr, use->value);
}

void callers_land_leaks(struct object *object)
{
	/* A function that is itself jumped to returns to the callers of the one that jumped. */
	for (int round = 0; round < MOST_ROUNDS && !object->binary->is_go; round++) {
		AUTO(map_free) struct map targets = object->leaking;

		object->leaking = (struct map){ 0 };
		callers_visit(object, &targets, MOST_LANDINGS, land, NULL);
	}
	map_free(&object->leaking);
}

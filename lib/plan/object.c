// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/object.h"

struct object *object_of(struct plan *plan, struct binary *binary)
{
	struct object *object = map_get(&plan->objects, (uintptr_t)binary);

	if (!object) {
		object = NEW(struct object);
		*object = (struct object){ .plan = plan, .binary = binary };
		map_put(&plan->objects, (uintptr_t)binary, object);
	}
	return object;
}

void object_free(struct object *object)
{
	map_free(&object->sites);
	map_free(&object->planned);
	map_free(&object->exits);
	free(object);
}

struct site *object_site(struct object *object, const struct instruction *instruction)
{
	struct site *site = map_get(&object->sites, instruction->vaddr);

	if (site && !site->is_defined)
		return site;
	site = NEW(struct site);
	*site = (struct site){
		.binary = object->binary,
		.vaddr = instruction->vaddr,
		.cost = instruction->cost,
	};
	map_put(&object->sites, site->vaddr, site);
	vector_push(&object->plan->sites, site);
	return site;
}

struct action *object_add_action(struct site *site, const struct place *place,
				 enum action_kind kind)
{
	struct action action = {
		.kind = kind,
		.condition = place->condition,
		.stack_delta = place->stack_delta,
		.condition_slot = NO_SLOT,
		.value_slot = NO_SLOT,
	};

	action.stack_slot = site_slot(site, fetch_register(arch.stack_register));
	if (arch.link_register == NO_REGISTER)
		action.caller_slot =
			site_slot(site, fetch_load(arch.stack_register, place->stack_delta));
	else
		action.caller_slot = site_slot(site, fetch_register(arch.link_register));
	if (place->condition.code)
		action.condition_slot = site_slot(site, fetch_register(place->condition.reg));
	return site_add_action(site, action);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/file_plan.h"

#include "binary/go.h"
#include "dwarf/goroutine_id.h"

/* Of Go's runtime.g. */
enum {
	GO_STACK_LOW = 0,
	GO_STACK_HIGH = 8
};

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
	struct map *maps[] = {
		&object->sites,	   &object->wanted,	    &object->planned,  &object->points,
		&object->exits,	   &object->coverages,	    &object->verdicts, &object->leaking,
		&object->landings, &object->planned_points, &object->callees,
	};

	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	arena_free(&object->arena);
	free(object);
}

struct period *object_new_period(struct object *object)
{
	struct period *period = arena_alloc(&object->arena, sizeof(*period));

	period->until_ns = UINT64_MAX;
	return period;
}

struct needs object_needs(const struct object *object, uint64_t vaddr)
{
	return (struct needs){
		.registers = go_is_go_code(object->binary, vaddr)
				     ? REGISTER_BIT(arch.goroutine_register)
				     : 0,
		.capabilities = object->plan->options.capabilities,
		.order = &object->points,
		.has_shadow_stack = object->plan->options.has_shadow_stack,
	};
}

struct needs object_result_needs(const struct object *object, uint64_t vaddr)
{
	struct needs needs = object_needs(object, vaddr);
	bool is_go = go_is_go_code(object->binary, vaddr);

	/* Any of them: the exit may serve a function that jumps here and is planned later. */
	needs.registers |= convention_result_registers(is_go ? CONVENTION_GO : CONVENTION_C);
	return needs;
}

struct traced *object_add_traced(struct object *object, const char *name, struct range vaddrs,
				 const struct capture *capture)
{
	struct binary *binary = object->binary;
	struct traced *traced = NEW(struct traced);

	*traced = (struct traced){
		.function = { name, binary->path, binary_file_offset(binary, vaddrs.start),
			      binary_build_id(binary), binary },
		.binary = binary,
		.vaddrs = vaddrs,
		.capture = capture,
	};
	vector_push(&object->plan->functions, traced);
	return object->cause = traced;
}

static struct site *add_site(struct object *object, const struct instruction *instruction)
{
	struct site *site = NEW(struct site);

	*site = (struct site){
		.index = object->plan->sites.count,
		.binary = object->binary,
		.vaddr = instruction->vaddr,
		.hit_ns = object->plan->options.capabilities->hit_ns(instruction),
		.cause = object->cause,
		.landings = &object->landings,
	};
	vector_push(&object->plan->sites, site);
	return site;
}

static void add_goroutine(struct site *site)
{
	int64_t id_offset = goroutine_id_offset(site->binary);
	int reg = arch.goroutine_register;

	site->is_go = true;
	site->goroutine.address_slot = site_slot(site, fetch_register(reg));
	site->goroutine.low_slot = site_slot(site, fetch_load(reg, GO_STACK_LOW));
	site->goroutine.high_slot = site_slot(site, fetch_load(reg, GO_STACK_HIGH));
	site->goroutine.id_slot = id_offset < 0 ? site->goroutine.address_slot
						: site_slot(site, fetch_load(reg, id_offset));
}

struct site *object_site(struct object *object, const struct instruction *instruction)
{
	struct site *site = map_get(&object->sites, instruction->vaddr);

	if (site && !site->is_defined)
		return site;
	site = add_site(object, instruction);
	map_put(&object->sites, site->vaddr, site);
	if (go_is_go_code(object->binary, site->vaddr))
		add_goroutine(site);
	return site;
}

struct site *object_uretprobe_site(struct object *object, const struct instruction *instruction)
{
	struct site *site = add_site(object, instruction);

	site->is_uretprobe = true;
	site->hit_ns = object->plan->options.capabilities->min_hit_ns;
	return site;
}

static struct fetch caller_fetch(const struct place *place)
{
	if (place->caller == CALLER_IN_REGISTER)
		return fetch_register((int)place->caller_at);
	if (place->caller == CALLER_ON_STACK || arch.link_register == NO_REGISTER)
		return fetch_load(arch.stack_register, place->stack_delta + place->caller_at);
	return fetch_register(arch.link_register);
}

struct action *object_add_action(struct object *object, struct site *site,
				 const struct place *place, enum action_kind kind)
{
	struct action action = {
		.kind = kind,
		.condition = place->condition,
		.stack_delta = place->stack_delta,
		.condition_slot = NO_SLOT,
		.caller_slot = NO_SLOT,
		.value_slot = NO_SLOT,
		.second_slot = NO_SLOT,
	};

	site->cause = site->cause ?: object->cause;
	site->has_stack |= object->plan->options.wants_stacks && action_reports(kind);
	action.stack_slot = site_slot(site, fetch_register(arch.stack_register));
	if (!site->is_uretprobe && kind != ACTION_CALL)
		action.caller_slot = site_slot(site, caller_fetch(place));
	/* Always, since a function that jumps here through a pointer is not known in advance. */
	if (kind == ACTION_RETURN || kind == ACTION_RETURN_SITE)
		site_slot(site, fetch_register(arch.result_register));
	if (place->condition.code)
		action.condition_slot = site_slot(site, fetch_register(place->condition.reg));
	return site_add_action(site, action);
}

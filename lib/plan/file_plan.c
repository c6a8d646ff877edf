// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/file_plan.h"

#include "binary/go.h"
#include "dwarf/goroutine_id.h"

/* Of Go's runtime.g. */
enum {
	GO_STACK_LOW = 0,
	GO_STACK_HIGH = 8
};

struct file_plan *file_plan_of(struct plan *plan, struct binary *binary)
{
	struct file_plan *file = map_get(&plan->files, (uintptr_t)binary);

	if (!file) {
		file = NEW(struct file_plan);
		*file = (struct file_plan){ .plan = plan, .binary = binary };
		map_put(&plan->files, (uintptr_t)binary, file);
	}
	return file;
}

void file_plan_free(struct file_plan *file)
{
	struct map *maps[] = {
		&file->sites,	       &file->wanted,	       &file->planned,
		&file->points,	       &file->exits,	       &file->probed_exits,
		&file->proofs,	       &file->pending_callees, &file->return_sites,
		&file->planned_points, &file->probed_imports,  &file->captures,
	};

	for (size_t i = 0; i < COUNT_OF(maps); i++)
		map_free(maps[i]);
	arena_free(&file->arena);
	free(file);
}

struct period *file_plan_new_period(struct file_plan *file)
{
	struct period *period = arena_alloc(&file->arena, sizeof(*period));

	period->until_ns = UINT64_MAX;
	return period;
}

struct constraints file_plan_constraints(const struct file_plan *file, uint64_t vaddr)
{
	return (struct constraints){
		.registers = go_is_go_code(file->binary, vaddr)
				     ? REGISTER_BIT(arch.goroutine_register)
				     : 0,
		.capabilities = file->plan->options.capabilities,
		.order = &file->points,
		.has_shadow_stack = file->plan->options.hazards.has_shadow_stack,
	};
}

struct constraints file_plan_result_constraints(const struct file_plan *file, uint64_t vaddr)
{
	struct constraints constraints = file_plan_constraints(file, vaddr);
	bool is_go = go_is_go_code(file->binary, vaddr);

	/* Any of them: the exit may serve a function that jumps here and is planned later. */
	constraints.registers |= convention_result_registers(is_go ? CONVENTION_GO : CONVENTION_C);
	constraints.floats = constraints.capabilities->fetches.reads_floats;
	return constraints;
}

struct traced *file_plan_add_traced(struct file_plan *file, const struct match *match,
				    struct range vaddrs, const struct capture *capture)
{
	struct binary *binary = file->binary;
	struct traced *traced = NEW(struct traced);

	*traced = (struct traced){
		.function = { match_label(match), binary->path,
			      binary_file_offset(binary, vaddrs.start), binary_build_id(binary),
			      binary, match->within, .span_marks = match->span_marks },
		.binary = binary,
		.vaddrs = vaddrs,
		.capture = capture,
	};
	vector_push(&file->plan->functions, traced);
	return file->cause = traced;
}

static struct site *add_site(struct file_plan *file, const struct instruction *instruction)
{
	struct site *site = NEW(struct site);

	*site = (struct site){
		.index = file->plan->sites.count,
		.binary = file->binary,
		.vaddr = instruction->vaddr,
		.hit_ns = file->plan->options.capabilities->hit_ns(instruction),
		.cause = file->cause,
		.return_sites = &file->return_sites,
	};
	vector_push(&file->plan->sites, site);
	return site;
}

static void add_goroutine(struct site *site)
{
	int64_t id_offset = goroutine_id_offset(site->binary);
	int reg = arch.goroutine_register;

	site->is_go = true;
	site->goroutine.address_fetch = site_add_fetch(site, fetch_register(reg));
	site->goroutine.low_fetch = site_add_fetch(site, fetch_load(reg, GO_STACK_LOW));
	site->goroutine.high_fetch = site_add_fetch(site, fetch_load(reg, GO_STACK_HIGH));
	site->goroutine.id_fetch = id_offset < 0 ? site->goroutine.address_fetch
						 : site_add_fetch(site, fetch_load(reg, id_offset));
}

struct site *file_plan_site(struct file_plan *file, const struct instruction *instruction)
{
	struct site *site = map_get(&file->sites, instruction->vaddr);

	if (site && !site->is_sealed)
		return site;
	site = add_site(file, instruction);
	map_put(&file->sites, site->vaddr, site);
	if (go_is_go_code(file->binary, site->vaddr))
		add_goroutine(site);
	return site;
}

struct site *file_plan_uretprobe_site(struct file_plan *file, const struct instruction *instruction)
{
	struct site *site = add_site(file, instruction);

	site->is_uretprobe = true;
	site->hit_ns = file->plan->options.capabilities->min_hit_ns;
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

struct action *file_plan_add_action(struct file_plan *file, struct site *site,
				    const struct place *place, enum action_kind kind)
{
	struct action action = {
		.kind = kind,
		.condition = place->condition,
		.stack_delta = place->stack_delta,
		.condition_fetch = NO_FETCH,
		.caller_fetch = NO_FETCH,
	};

	site->cause = site->cause ?: file->cause;
	site->has_stack |= file->plan->options.wants_stacks && action_reports(kind);
	action.stack_fetch = site_add_fetch(site, fetch_register(arch.stack_register));
	if (!site->is_uretprobe && kind != ACTION_CALL)
		action.caller_fetch = site_add_fetch(site, caller_fetch(place));
	/* Always, since a function that jumps here through a pointer is not known in advance. */
	if (kind == ACTION_RETURN || kind == ACTION_RETURN_SITE)
		site_add_fetch(site, fetch_register(arch.result_register));
	if (place->condition.code)
		action.condition_fetch = site_add_fetch(site, fetch_register(place->condition.reg));
	return site_add_action(site, action);
}

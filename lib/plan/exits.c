// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/exits.h"

#include "binary/go.h"
#include "code/stack_height.h"
#include "plan/function.h"

/* Each link of a chain of tail calls is a level of recursion here. */
enum {
	LONGEST_CHAIN = 200
};

static struct needs needs_of(const struct object *object, const struct cfg_exit *exit)
{
	struct needs needs = exit->kind == EXIT_RETURN ? object_result_needs(object, exit->vaddr)
						       : object_needs(object, exit->vaddr);

	if (exit->kind == EXIT_INDIRECT && !exit->pointer.is_indexed) {
		needs.registers = UINT64_MAX;
		needs.stack_pointer = true;
	}
	return needs;
}

static bool is_in_set(const struct cfg_exit *exit, enum exit_set set)
{
	return set == EXITS_ALL || (exit->kind == EXIT_LOOP) == (set == EXITS_LOOPS);
}

struct place *exits_place(struct object *object, const struct cfg *cfg, enum exit_set set,
			  struct error *err)
{
	AUTO(free) struct place *places = memory_zeroed(cfg->exits.count * sizeof(*places));

	for (size_t i = 0; i < cfg->exits.count; i++) {
		const struct cfg_exit *exit = &cfg->exits.items[i];

		if (is_in_set(exit, set) &&
		    !place_exit(cfg, exit, needs_of(object, exit), &places[i], err))
			return NULL;
	}
	return TAKE(places);
}

static struct coverage *coverage_of(struct object *object, uint64_t vaddr)
{
	struct coverage *coverage = map_get(&object->coverages, vaddr)
					    ?: arena_alloc(&object->arena, sizeof(*coverage));

	map_put(&object->coverages, vaddr, coverage);
	return coverage;
}

static bool is_covered(const struct coverage *coverage)
{
	return coverage->period && !coverage->period->is_withdrawn;
}

static struct coverage *begin_coverage(struct object *object, uint64_t vaddr, bool is_auxiliary)
{
	struct coverage *coverage = coverage_of(object, vaddr);

	if (!is_covered(coverage))
		coverage->period = object_new_period(object);
	coverage->is_auxiliary = is_auxiliary;
	return coverage;
}

/* Returns where its probes would go, as exits_place() does, if the function can be covered. */
static struct place *read_exits(struct object *object, uint64_t vaddr, struct cfg *cfg)
{
	struct error unused;

	if (!cfg_read(object->binary, vaddr, cfg, &unused) || function_lacks_goroutine(cfg))
		return NULL;
	stack_height_correct_exits(cfg);
	return exits_place(object, cfg, EXITS_ALL, &unused);
}

const struct coverage *exits_cover(struct object *object, uint64_t vaddr)
{
	static const struct coverage none = { 0 };
	AUTO(cfg_free) struct cfg cfg = { 0 };
	AUTO(free) struct place *places = NULL;
	struct plan *plan = object->plan;
	struct traced *cause = object->cause;

	if (!map_get(&object->coverages, vaddr) && plan->chain_length < LONGEST_CHAIN) {
		plan->chain_length++;
		function_plan_wanted(object, vaddr);
		object->cause = cause;
		if (!map_get(&object->coverages, vaddr) &&
		    (places = read_exits(object, vaddr, &cfg)))
			exits_plant(object, &cfg, EXITS_AUXILIARY, places);
		coverage_of(object, vaddr);
		plan->chain_length--;
	}
	return map_get(&object->coverages, vaddr) ?: &none;
}

bool exits_can_cover(struct object *object, uint64_t vaddr)
{
	AUTO(vector_free) VECTOR(uint64_t) chain = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&chain, vaddr);
	for (size_t i = 0; i < chain.count; i++) {
		AUTO(cfg_free) struct cfg cfg = { 0 };
		AUTO(free) struct place *places = read_exits(object, chain.items[i], &cfg);

		if (!places || i == LONGEST_CHAIN)
			return false;
		vector_each(exit, &cfg.exits) {
			if (exit->kind == EXIT_INDIRECT)
				return false;
			if (exit->kind == EXIT_TAIL && map_add(&seen, exit->target))
				vector_push(&chain, exit->target);
		}
	}
	return true;
}

void exits_list_chain(const struct object *object, uint64_t vaddr, coverage_vector *out)
{
	AUTO(vector_free) VECTOR(uint64_t) pending = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&pending, vaddr);
	while (pending.count) {
		uint64_t next = pending.items[--pending.count];
		const struct coverage *coverage = map_get(&object->coverages, next);

		if (!coverage || !map_add(&seen, next))
			continue;
		vector_push(out, coverage);
		for (const struct way_out *way = coverage->ways_out; way; way = way->next) {
			if (!way->site)
				vector_push(&pending, way->target_vaddr);
		}
	}
}

static void describe_jump(struct site *site, struct action *action, const struct cfg *cfg,
			  const struct cfg_exit *exit)
{
	struct operand pointer = exit->pointer;

	if (exit->kind == EXIT_TAIL)
		action->target_vaddr = exit->target;
	if (exit->kind != EXIT_INDIRECT || pointer.is_indexed)
		return;
	action->value_slot =
		site_slot(site, pointer.is_memory ? fetch_load(pointer.reg, pointer.offset)
						  : fetch_register(pointer.reg));
	for (size_t i = 0; i < cfg->parts.count && i < COUNT_OF(action->inside); i++)
		action->inside[i] = cfg->parts.items[i].vaddrs;
	action->inside[0].start++; /* a jump to the entry is a new call */
}

static void add_way_out(struct object *object, struct coverage *coverage, struct way_out way)
{
	way.next = coverage->ways_out;
	coverage->ways_out = memcpy(arena_alloc(&object->arena, sizeof(way)), &way, sizeof(way));
}

/* Lets an exit that is probed already serve one more function. False if it has been withdrawn. */
static bool share(struct site *site, const struct action *wanted)
{
	vector_each(action, &site->actions) {
		if (action->kind != wanted->kind || action->height != wanted->height)
			continue;
		if (action->lifetime && action->lifetime->is_withdrawn)
			return false;
		if (action->owner_vaddr != wanted->owner_vaddr)
			action->owner_vaddr = 0;
		if (!wanted->lifetime)
			action->lifetime = NULL;
	}
	return true;
}

static struct site *plant(struct object *object, const struct cfg *cfg, const struct cfg_exit *exit,
			  const struct place *place, const struct action *wanted)
{
	/*
	 * One branch can be two exits, if it ends the code; one function's loop can be another's
	 * jump; and two functions can come to one return with different heights.
	 */
	uint64_t key = (uint64_t)exit->height << 48 ^ exit->vaddr << 2 ^ exit->is_fall << 1 ^
		       (exit->kind == EXIT_LOOP);
	struct site *site = map_get(&object->exits, key);

	if (site && share(site, wanted))
		return site;
	site = object_site(object, place->instruction);
	map_put(&object->exits, key, site);

	struct action *action = object_add_action(object, site, place, wanted->kind);

	action->owner_vaddr = wanted->owner_vaddr;
	action->height = wanted->height;
	action->target_exits = wanted->target_exits;
	action->lifetime = wanted->lifetime;
	describe_jump(site, action, cfg, exit);
	return site;
}

void exits_plant(struct object *object, const struct cfg *cfg, enum exit_set set,
		 const struct place *places)
{
	static const enum action_kind kinds[] = {
		[EXIT_RETURN] = ACTION_RETURN,
		[EXIT_TAIL] = ACTION_JUMP,
		[EXIT_INDIRECT] = ACTION_JUMP,
		[EXIT_LOOP] = ACTION_LOOP,
	};
	bool is_auxiliary = set == EXITS_AUXILIARY;
	struct coverage *own =
		set == EXITS_LOOPS ? NULL : begin_coverage(object, cfg->entry_vaddr, is_auxiliary);

	for (size_t i = 0; i < cfg->exits.count; i++) {
		const struct cfg_exit *exit = &cfg->exits.items[i];

		if (!is_in_set(exit, set))
			continue;

		const struct coverage *next =
			exit->kind == EXIT_TAIL ? exits_cover(object, exit->target) : NULL;
		struct action wanted = {
			.kind = kinds[exit->kind],
			.owner_vaddr = cfg->entry_vaddr,
			.height = exit->height,
			.target_exits = next ? next->period : NULL,
			.lifetime = is_auxiliary ? own->period : NULL,
		};
		struct site *site = plant(object, cfg, exit, &places[i], &wanted);

		if (!own)
			continue;
		own->has_leak |= exit->kind == EXIT_INDIRECT ||
				 (next && (next->has_leak || !is_covered(next)));
		add_way_out(object, own, (struct way_out){ .site = site });
		if (next)
			add_way_out(object, own, (struct way_out){ .target_vaddr = exit->target });
	}
}

void exits_plant_uretprobe(struct object *object, const struct cfg *cfg, const struct place *entry)
{
	struct site *site = object_uretprobe_site(object, entry->instruction);
	struct place after = { .stack_delta = -arch.call_push };
	struct action *action = object_add_action(object, site, &after, ACTION_RETURN);

	action->owner_vaddr = cfg->entry_vaddr;
	add_way_out(object, begin_coverage(object, cfg->entry_vaddr, false),
		    (struct way_out){ .site = site });
}

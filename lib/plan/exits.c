// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/exits.h"

#include "binary/go.h"
#include "plan/function.h"

/* Each link of a chain of tail calls is a level of recursion here. */
enum {
	LONGEST_CHAIN = 200
};

static struct needs needs_of(const struct object *object, const struct body_exit *exit)
{
	struct needs needs = exit->kind == EXIT_RETURN ? object_result_needs(object, exit->vaddr)
						       : object_needs(object, exit->vaddr);

	if (exit->kind == EXIT_COMPUTED && !exit->pointer.is_indexed) {
		needs.registers = UINT64_MAX;
		needs.stack_pointer = true;
	}
	return needs;
}

static bool is_in_set(const struct body_exit *exit, enum exit_set set)
{
	return set == EXITS_ALL || exit->kind == EXIT_LOOP;
}

struct place *exits_place(struct object *object, const struct body *body, enum exit_set set,
			  struct error *err)
{
	AUTO(free) struct place *places = memory_zeroed(body->exits.count * sizeof(*places));

	for (size_t i = 0; i < body->exits.count; i++) {
		const struct body_exit *exit = &body->exits.items[i];

		if (is_in_set(exit, set) &&
		    !place_exit(body, exit, needs_of(object, exit), &places[i], err))
			return NULL;
	}
	return TAKE(places);
}

static struct coverage *set_coverage(struct object *object, uint64_t vaddr, bool is_covered)
{
	struct coverage *coverage = map_get(&object->coverages, vaddr)
					    ?: arena_alloc(&object->arena, sizeof(*coverage));

	coverage->is_covered = is_covered;
	map_put(&object->coverages, vaddr, coverage);
	return coverage;
}

/* Sees to it that the exits of a function that is jumped to are probed, traced or not. */
static const struct coverage *cover(struct object *object, uint64_t vaddr)
{
	static const struct coverage none = { 0 };
	AUTO(body_free) struct body body = { 0 };
	AUTO(free) struct place *places = NULL;
	struct plan *plan = object->plan;
	struct traced *cause = object->cause;
	struct error unused;

	if (!map_get(&object->coverages, vaddr) && plan->chain_length < LONGEST_CHAIN) {
		plan->chain_length++;
		function_plan_wanted(object, vaddr);
		object->cause = cause;
		if (!map_get(&object->coverages, vaddr) &&
		    body_read(object->binary, vaddr, &body, &unused) &&
		    !function_lacks_goroutine(&body) &&
		    (places = exits_place(object, &body, EXITS_ALL, &unused)))
			exits_plant(object, &body, EXITS_ALL, places);
		if (!map_get(&object->coverages, vaddr))
			set_coverage(object, vaddr, false);
		plan->chain_length--;
	}
	return map_get(&object->coverages, vaddr) ?: &none;
}

static void describe_jump(struct site *site, struct action *action, const struct body *body,
			  const struct body_exit *exit)
{
	struct operand pointer = exit->pointer;

	if (exit->kind == EXIT_TAIL)
		action->target_vaddr = exit->target;
	if (exit->kind != EXIT_COMPUTED || pointer.is_indexed)
		return;
	action->value_slot =
		site_slot(site, pointer.is_memory ? fetch_load(pointer.reg, pointer.offset)
						  : fetch_register(pointer.reg));
	for (size_t i = 0; i < body->parts.count && i < COUNT_OF(action->inside); i++)
		action->inside[i] = body->parts.items[i].vaddrs;
	action->inside[0].start++; /* a jump to the entry is a new call */
}

static void add_way_out(struct object *object, struct coverage *coverage, struct way_out way)
{
	way.next = coverage->ways_out;
	coverage->ways_out = memcpy(arena_alloc(&object->arena, sizeof(way)), &way, sizeof(way));
}

static struct site *plant(struct object *object, const struct body *body,
			  const struct body_exit *exit, const struct place *place, bool is_followed)
{
	static const enum action_kind kinds[] = {
		[EXIT_RETURN] = ACTION_RETURN,
		[EXIT_TAIL] = ACTION_JUMP,
		[EXIT_COMPUTED] = ACTION_JUMP,
		[EXIT_LOOP] = ACTION_LOOP,
	};
	/*
	 * One branch can be two exits, if it ends the code; and one function's loop another's jump.
	 */
	uint64_t key = exit->vaddr << 2 | exit->is_fall << 1 | (exit->kind == EXIT_LOOP);
	struct site *site = map_get(&object->exits, key);

	if (site) {
		vector_each(action, &site->actions) {
			if (action->kind == kinds[exit->kind] &&
			    action->owner_vaddr != body->entry_vaddr)
				action->owner_vaddr = 0;
		}
		return site;
	}
	site = object_site(object, place->instruction);
	map_put(&object->exits, key, site);

	struct action *action = object_add_action(object, site, place, kinds[exit->kind]);

	action->owner_vaddr = body->entry_vaddr;
	action->is_followed = is_followed;
	describe_jump(site, action, body, exit);
	return site;
}

void exits_plant(struct object *object, const struct body *body, enum exit_set set,
		 const struct place *places)
{
	struct coverage *own =
		set == EXITS_ALL ? set_coverage(object, body->entry_vaddr, true) : NULL;

	for (size_t i = 0; i < body->exits.count; i++) {
		const struct body_exit *exit = &body->exits.items[i];

		if (!is_in_set(exit, set))
			continue;

		const struct coverage *next =
			exit->kind == EXIT_TAIL ? cover(object, exit->target) : NULL;

		if (own)
			own->has_leak |= exit->kind == EXIT_COMPUTED ||
					 (next && (next->has_leak || !next->is_covered));

		struct site *site = plant(object, body, exit, &places[i], next && next->is_covered);

		if (own && exit->kind == EXIT_RETURN)
			add_way_out(object, own, (struct way_out){ .site = site });
		else if (own && next)
			add_way_out(object, own, (struct way_out){ .target_vaddr = exit->target });
	}
}

void exits_plant_uretprobe(struct object *object, const struct body *body,
			   const struct place *entry)
{
	struct site *site = object_return_site(object, entry->instruction);
	struct place after = { .stack_delta = -arch.call_push };
	struct action *action = object_add_action(object, site, &after, ACTION_RETURN);

	action->owner_vaddr = body->entry_vaddr;
	add_way_out(object, set_coverage(object, body->entry_vaddr, true),
		    (struct way_out){ .site = site });
}

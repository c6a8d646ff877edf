// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/exits.h"

static struct needs needs_of(const struct body_exit *exit)
{
	if (exit->kind == EXIT_RETURN)
		return (struct needs){ .registers = REGISTER_BIT(arch.result_register) };
	if (exit->kind == EXIT_COMPUTED && !exit->pointer.is_indexed)
		return (struct needs){ .registers = UINT64_MAX,
				       .memory = true,
				       .stack_pointer = true };
	return (struct needs){ 0 };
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

static void plant(struct object *object, const struct body *body, const struct body_exit *exit,
		  const struct place *place)
{
	static const enum action_kind kinds[] = {
		[EXIT_RETURN] = ACTION_RETURN,
		[EXIT_TAIL] = ACTION_JUMP,
		[EXIT_COMPUTED] = ACTION_JUMP,
		[EXIT_LOOP] = ACTION_LOOP,
	};
	/* One branch can be two exits, if it ends the code; and one function's loop another's jump.
	 */
	uint64_t key = exit->vaddr << 2 | exit->is_fall << 1 | (exit->kind == EXIT_LOOP);
	struct site *site = map_get(&object->exits, key);

	if (site) {
		vector_each(action, &site->actions) {
			if (action->kind == kinds[exit->kind] &&
			    action->owner_vaddr != body->entry_vaddr)
				action->owner_vaddr = 0;
		}
		return;
	}
	site = object_site(object, place->instruction);
	map_put(&object->exits, key, site);

	struct action *action = object_add_action(site, place, kinds[exit->kind]);

	action->owner_vaddr = body->entry_vaddr;
	if (exit->kind == EXIT_RETURN)
		action->value_slot = site_slot(site, fetch_register(arch.result_register));
	describe_jump(site, action, body, exit);
}

static bool is_in_set(const struct body_exit *exit, enum exit_set set)
{
	return set == EXITS_ALL || exit->kind == EXIT_LOOP;
}

bool exits_plant(struct object *object, const struct body *body, enum exit_set set,
		 struct error *err)
{
	AUTO(free) struct place *places = memory_resize(NULL, body->exits.count, sizeof(*places));

	for (size_t i = 0; i < body->exits.count; i++) {
		const struct body_exit *exit = &body->exits.items[i];

		if (is_in_set(exit, set) &&
		    !place_exit(body, exit, needs_of(exit), &places[i], err))
			return false;
	}
	for (size_t i = 0; i < body->exits.count; i++) {
		if (is_in_set(&body->exits.items[i], set))
			plant(object, body, &body->exits.items[i], &places[i]);
	}
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/exits.h"

#include "code/stack_height.h"
#include "plan/function.h"

/* Each link of a chain of tail calls is a level of recursion here. */
enum {
	MAX_CHAIN = 200
};

static struct constraints constraints_of(const struct file_plan *file, const struct cfg_exit *exit)
{
	struct constraints constraints = exit->kind == EXIT_RETURN
						 ? file_plan_result_constraints(file, exit->vaddr)
						 : file_plan_constraints(file, exit->vaddr);

	if (exit->kind == EXIT_INDIRECT && !exit->pointer.is_indexed) {
		constraints.registers = UINT64_MAX;
		constraints.stack_pointer = true;
	}
	return constraints;
}

static bool is_in_set(const struct cfg_exit *exit, enum exit_set set)
{
	return set == EXITS_ALL || (exit->kind == EXIT_LOOP) == (set == EXITS_LOOPS);
}

struct place *exits_place(struct file_plan *file, const struct cfg *cfg, enum exit_set set,
			  struct error *err)
{
	AUTO(free) struct place *places = memory_zeroed(cfg->exits.count * sizeof(*places));

	for (size_t i = 0; i < cfg->exits.count; i++) {
		const struct cfg_exit *exit = &cfg->exits.items[i];

		if (is_in_set(exit, set) &&
		    !place_exit(cfg, exit, constraints_of(file, exit), &places[i], err))
			return NULL;
	}
	return TAKE(places);
}

static struct probed_exits *probed_exits_of(struct file_plan *file, uint64_t vaddr)
{
	struct probed_exits *probed =
		map_get(&file->probed_exits, vaddr) ?: arena_alloc(&file->arena, sizeof(*probed));

	map_put(&file->probed_exits, vaddr, probed);
	return probed;
}

static bool is_probed(const struct probed_exits *probed)
{
	return probed->period && !probed->period->is_withdrawn;
}

static struct probed_exits *begin_probing(struct file_plan *file, uint64_t vaddr, bool is_auxiliary)
{
	struct probed_exits *probed = probed_exits_of(file, vaddr);

	if (!is_probed(probed))
		probed->period = file_plan_new_period(file);
	probed->is_auxiliary = is_auxiliary;
	return probed;
}

/* Returns where its probes would go, as exits_place() does, if all its exits can be probed. */
static struct place *read_exits(struct file_plan *file, uint64_t vaddr, struct cfg *cfg)
{
	struct error unused;

	if (!cfg_read(file->binary, vaddr, cfg, &unused) || function_lacks_goroutine(cfg))
		return NULL;
	stack_height_correct_exits(cfg);
	return exits_place(file, cfg, EXITS_ALL, &unused);
}

const struct probed_exits *exits_probe(struct file_plan *file, uint64_t vaddr)
{
	static const struct probed_exits none = { 0 };
	AUTO(cfg_free) struct cfg cfg = { 0 };
	AUTO(free) struct place *places = NULL;
	struct plan *plan = file->plan;
	struct traced *cause = file->cause;

	if (!map_get(&file->probed_exits, vaddr) && plan->chain_length < MAX_CHAIN) {
		plan->chain_length++;
		function_plan_wanted(file, vaddr);
		file->cause = cause;
		if (!map_get(&file->probed_exits, vaddr) &&
		    (places = read_exits(file, vaddr, &cfg)))
			exits_plant(file, &cfg, EXITS_AUXILIARY, places);
		probed_exits_of(file, vaddr);
		plan->chain_length--;
	}
	return map_get(&file->probed_exits, vaddr) ?: &none;
}

bool exits_can_probe(struct file_plan *file, uint64_t vaddr)
{
	AUTO(vector_free) VECTOR(uint64_t) chain = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&chain, vaddr);
	for (size_t i = 0; i < chain.count; i++) {
		AUTO(cfg_free) struct cfg cfg = { 0 };
		AUTO(free) struct place *places = read_exits(file, chain.items[i], &cfg);

		if (!places || i == MAX_CHAIN)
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

void exits_list_chain(const struct file_plan *file, uint64_t vaddr, probed_exits_vector *out)
{
	AUTO(vector_free) VECTOR(uint64_t) pending = { 0 };
	AUTO(map_free) struct map seen = { 0 };

	vector_push(&pending, vaddr);
	while (pending.count) {
		uint64_t next = pending.items[--pending.count];
		const struct probed_exits *probed = map_get(&file->probed_exits, next);

		if (!probed || !map_add(&seen, next))
			continue;
		vector_push(out, probed);
		for (const struct exit_edge *edge = probed->edges; edge; edge = edge->next) {
			if (!edge->site)
				vector_push(&pending, edge->target_vaddr);
		}
	}
}

static void describe_jump(struct site *site, struct exit_action *action, const struct cfg *cfg,
			  const struct cfg_exit *exit)
{
	struct operand pointer = exit->pointer;

	action->jump.target_fetch = NO_FETCH;
	if (exit->kind == EXIT_TAIL)
		action->jump.target_vaddr = exit->target;
	if (exit->kind != EXIT_INDIRECT || pointer.is_indexed)
		return;
	action->jump.target_fetch =
		site_add_fetch(site, pointer.is_memory ? fetch_load(pointer.reg, pointer.offset)
						       : fetch_register(pointer.reg));
	for (size_t i = 0; i < cfg->parts.count && i < COUNT_OF(action->jump.inside); i++)
		action->jump.inside[i] = cfg->parts.items[i].vaddrs;
	action->jump.inside[0].start++; /* a jump to the entry is a new call */
}

static void add_edge(struct file_plan *file, struct probed_exits *probed, struct exit_edge edge)
{
	edge.next = probed->edges;
	probed->edges = memcpy(arena_alloc(&file->arena, sizeof(edge)), &edge, sizeof(edge));
}

/* Lets an exit that is probed already serve one more function. False if it has been withdrawn. */
static bool share(struct site *site, const struct action *wanted)
{
	vector_each(action, &site->actions) {
		if (action->kind != wanted->kind || action->exit.height != wanted->exit.height)
			continue;
		if (action->lifetime && action->lifetime->is_withdrawn)
			return false;
		if (action->exit.owner_vaddr != wanted->exit.owner_vaddr)
			action->exit.owner_vaddr = 0;
		if (!wanted->lifetime)
			action->lifetime = NULL;
	}
	return true;
}

static struct site *plant(struct file_plan *file, const struct cfg *cfg,
			  const struct cfg_exit *exit, const struct place *place,
			  const struct action *wanted)
{
	/*
	 * One branch can be two exits, if it ends the code; one function's loop can be another's
	 * jump; and two functions can come to one return with different heights.
	 */
	uint64_t key = (uint64_t)exit->height << 48 ^ exit->vaddr << 2 ^ exit->is_fall << 1 ^
		       (exit->kind == EXIT_LOOP);
	struct site *site = map_get(&file->exits, key);

	if (site && !site->is_refused && share(site, wanted))
		return site;
	site = file_plan_site(file, place->instruction);
	map_put(&file->exits, key, site);

	struct action *action = file_plan_add_action(file, site, place, wanted->kind);

	action->exit = wanted->exit;
	action->lifetime = wanted->lifetime;
	describe_jump(site, &action->exit, cfg, exit);
	return site;
}

void exits_plant(struct file_plan *file, const struct cfg *cfg, enum exit_set set,
		 const struct place *places)
{
	static const enum action_kind kinds[] = {
		[EXIT_RETURN] = ACTION_RETURN,
		[EXIT_TAIL] = ACTION_JUMP,
		[EXIT_INDIRECT] = ACTION_JUMP,
		[EXIT_LOOP] = ACTION_LOOP,
	};
	bool is_auxiliary = set == EXITS_AUXILIARY;
	struct probed_exits *own =
		set == EXITS_LOOPS ? NULL : begin_probing(file, cfg->entry_vaddr, is_auxiliary);

	for (size_t i = 0; i < cfg->exits.count; i++) {
		const struct cfg_exit *exit = &cfg->exits.items[i];

		if (!is_in_set(exit, set))
			continue;

		const struct probed_exits *next =
			exit->kind == EXIT_TAIL ? exits_probe(file, exit->target) : NULL;
		struct action wanted = {
			.kind = kinds[exit->kind],
			.exit.owner_vaddr = cfg->entry_vaddr,
			.exit.height = exit->height,
			.exit.looping = exit->kind == EXIT_LOOP ? file->cause : NULL,
			.exit.jump.target_exits = next ? next->period : NULL,
			.lifetime = is_auxiliary ? own->period : NULL,
		};
		struct site *site = plant(file, cfg, exit, &places[i], &wanted);

		if (!own)
			continue;
		own->needs_return_sites |= exit->kind == EXIT_INDIRECT ||
					   (next && (next->needs_return_sites || !is_probed(next)));
		add_edge(file, own, (struct exit_edge){ .site = site });
		if (next)
			add_edge(file, own, (struct exit_edge){ .target_vaddr = exit->target });
	}
}

void exits_plant_uretprobe(struct file_plan *file, const struct cfg *cfg, const struct place *entry)
{
	struct site *site = file_plan_uretprobe_site(file, entry->instruction);
	struct place after = { .stack_delta = -arch.call_push };
	struct action *action = file_plan_add_action(file, site, &after, ACTION_RETURN);

	action->exit.owner_vaddr = cfg->entry_vaddr;
	add_edge(file, begin_probing(file, cfg->entry_vaddr, false),
		 (struct exit_edge){ .site = site });
}

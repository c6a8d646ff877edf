// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/library_exits.h"

#include "base/text.h"
#include "code/xrefs.h"
#include "plan/plan_values.h"

/* In call sites. */
enum {
	MOST_AFFORDABLE = 2000, /* their landings take a fraction of a second to plan and define */
	FEW_ENOUGH = 500,
	FEWEST_WORTHWHILE = 4, /* a function has about as many exits */
};

/* Their calls can be ended by the exit of another function, such as setcontext. */
static const char return_elsewhere[] = "swapcontext jump_fcontext ontop_fcontext";

/* They call the program back, and after an exec only a landing can show that they are still open.
 */
static const char call_back[] = "qsort qsort_r bsearch";

struct demand {
	const struct import *import;
	struct traced *traced;
	size_t call_sites;
};

typedef VECTOR(struct demand) demand_vector;

static int compare_demands(const void *left, const void *right)
{
	const struct demand *a = left, *b = right;

	return ORDER(b->call_sites, a->call_sites) ?: ORDER(a->import, b->import);
}

/* Lists the imports, the most called first, and returns the number of all their call sites. */
static size_t list_demands(struct object *object, const struct map *targets, demand_vector *out)
{
	AUTO(vector_free) xref_vector references = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	struct imports imports = imports_all(object->binary);
	size_t total = 0;

	xrefs_find(object->binary, targets, &references);
	xrefs_count(&references, &counts);
	vector_each(import, &imports) {
		struct traced *traced = map_get(targets, import->slot_vaddr);
		size_t call_sites = (uintptr_t)map_get(&counts, import->slot_vaddr) +
				    (uintptr_t)map_get(&counts, import->stub_vaddr);

		if (!traced || traced->callee_exits)
			continue;
		vector_push(out, { import, traced, call_sites });
		total += call_sites;
	}
	vector_sort(out, compare_demands);
	return total;
}

/* A probe finds a global by its distance from the probe, so only in its own file. */
static bool reads_global(const struct fetch_plan *fetch_plan)
{
	for (size_t i = 0; i < fetch_plan->fetch_count; i++) {
		if (fetch_plan->fetches[i].fetch.reg == NO_REGISTER)
			return true;
	}
	return false;
}

static bool can_cover(struct plan *plan, const definition_vector *definitions)
{
	vector_each(definition, definitions) {
		if (definition->binary->has_text_relocations || definition->binary->is_go ||
		    !exits_can_cover(object_of(plan, definition->binary), definition->vaddr))
			return false;
	}
	return definitions->count;
}

static void cover(struct object *object, const struct demand *demand,
		  const definition_vector *definitions)
{
	AUTO(vector_free) coverage_vector chain = { 0 };
	struct callee *callee = arena_alloc(&object->arena, sizeof(*callee));

	vector_each(definition, definitions) {
		struct object *library = object_of(object->plan, definition->binary);

		library->cause = demand->traced;
		exits_cover(library, definition->vaddr);
		exits_list_chain(library, definition->vaddr, &chain);
	}
	*callee = (struct callee){
		.import = demand->import,
		.traced = demand->traced,
		.period = object_new_period(object),
		.chain = arena_alloc(&object->arena, chain.count * vector_item_size(&chain)),
	};
	vector_each(coverage, &chain) {
		callee->chain[callee->chain_length++] = *coverage;
		for (const struct way_out *way = (*coverage)->ways_out; way; way = way->next) {
			if (way->site)
				captures_fetch_result_at(object, way->site, demand->traced);
		}
	}
	demand->traced->callee_exits = callee->period;
	demand->traced->is_seen_in_library = true;
	map_put(&object->callees, demand->import->slot_vaddr, callee);
}

bool library_exits_cover(struct object *object, const struct map *targets, size_t *spared,
			 struct error *err)
{
	AUTO(vector_free) demand_vector demands = { 0 };
	struct plan *plan = object->plan;
	struct binder *binder = plan->binder;
	size_t total =
		binder && plan->options.wants_returns ? list_demands(object, targets, &demands) : 0;

	*spared = 0;
	if (total <= MOST_AFFORDABLE)
		return true;
	vector_each(demand, &demands) {
		AUTO(vector_free) definition_vector definitions = { 0 };

		if (total - *spared <= FEW_ENOUGH || demand->call_sites < FEWEST_WORTHWHILE)
			break;
		if (text_in_list(demand->import->raw, return_elsewhere) ||
		    (text_in_list(demand->import->raw, call_back) &&
		     demand->call_sites <= FEW_ENOUGH) ||
		    reads_global(&demand->traced->capture->exit))
			continue;
		if (!binder->find(binder, object->binary, demand->import, &definitions, err))
			return false;
		if (!can_cover(plan, &definitions))
			continue;
		cover(object, demand, &definitions);
		*spared += demand->call_sites;
		report(plan->reporter, REPORT_DETAIL,
		       "%s: returns by exit sites in %s: it is called from %zu places",
		       demand->traced->function.name, definitions.items->binary->path,
		       demand->call_sites);
	}
	return true;
}

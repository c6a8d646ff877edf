// SPDX-License-Identifier: GPL-2.0-or-later
#include "plan/library_exits.h"

#include "base/text.h"
#include "code/xrefs.h"
#include "plan/plan_values.h"

/* In call sites. */
enum {
	MAX_AFFORDABLE = 2000, /* their return sites take under a second to plan and arm */
	FEW_ENOUGH = 500,
	MIN_WORTHWHILE = 4, /* a function has about as many exits */
};

/* Their calls can be ended by the exit of another function, such as setcontext. */
static const char return_elsewhere[] = "swapcontext jump_fcontext ontop_fcontext";

/* They call the program back: after an exec, only a return site shows that they are still open. */
static const char call_back[] = "qsort qsort_r bsearch";

struct import_usage {
	const struct import *import;
	struct traced *traced;
	size_t call_sites;
};

typedef VECTOR(struct import_usage) usage_vector;

static int compare_usages(const void *left, const void *right)
{
	const struct import_usage *a = left, *b = right;

	return ORDER(b->call_sites, a->call_sites) ?: ORDER(a->import, b->import);
}

/* Lists the imports, the most called first, and returns the number of all their call sites. */
static size_t list_usages(struct file_plan *file, const struct map *targets, usage_vector *out)
{
	AUTO(vector_free) xref_vector references = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	struct imports imports = imports_all(file->binary);
	size_t total = 0;

	xrefs_find(file->binary, targets, &references);
	xrefs_count(&references, &counts);
	vector_each(import, &imports) {
		struct traced *traced = map_get(targets, import->slot_vaddr);
		size_t call_sites = (uintptr_t)map_get(&counts, import->slot_vaddr) +
				    (uintptr_t)map_get(&counts, import->stub_vaddr);

		if (!traced || traced->library_exits)
			continue;
		vector_push(out, { import, traced, call_sites });
		total += call_sites;
	}
	vector_sort(out, compare_usages);
	return total;
}

static bool can_probe(struct plan *plan, const definition_vector *definitions)
{
	vector_each(definition, definitions) {
		if (definition->binary->has_text_relocations || definition->binary->is_go ||
		    !exits_can_probe(file_plan_of(plan, definition->binary), definition->vaddr))
			return false;
	}
	return definitions->count;
}

static void probe_import(struct file_plan *file, const struct import_usage *usage,
			 const definition_vector *definitions)
{
	AUTO(vector_free) probed_exits_vector chain = { 0 };
	struct probed_import *probed_import = arena_alloc(&file->arena, sizeof(*probed_import));

	vector_each(definition, definitions) {
		struct file_plan *library = file_plan_of(file->plan, definition->binary);

		library->cause = usage->traced;
		exits_probe(library, definition->vaddr);
		exits_list_chain(library, definition->vaddr, &chain);
	}
	*probed_import = (struct probed_import){
		.import = usage->import,
		.traced = usage->traced,
		.period = file_plan_new_period(file),
		.chain = arena_alloc(&file->arena, chain.count * vector_item_size(&chain)),
	};
	vector_each(probed, &chain) {
		probed_import->chain[probed_import->chain_length++] = *probed;
		for (const struct exit_edge *edge = (*probed)->edges; edge; edge = edge->next) {
			if (edge->site)
				plan_values_fetch_result_at(file, edge->site, usage->traced);
		}
	}
	usage->traced->library_exits = probed_import->period;
	usage->traced->is_seen_in_library = true;
	map_put(&file->probed_imports, usage->import->slot_vaddr, probed_import);
}

bool library_exits_probe(struct file_plan *file, const struct map *targets, size_t *spared,
			 struct error *err)
{
	AUTO(vector_free) usage_vector usages = { 0 };
	struct plan *plan = file->plan;
	struct import_lookup *lookup = plan->import_lookup;
	size_t total =
		lookup && plan->options.wants_returns ? list_usages(file, targets, &usages) : 0;

	*spared = 0;
	if (total <= MAX_AFFORDABLE)
		return true;
	vector_each(usage, &usages) {
		AUTO(vector_free) definition_vector definitions = { 0 };

		if (total - *spared <= FEW_ENOUGH || usage->call_sites < MIN_WORTHWHILE)
			break;
		if (text_in_list(usage->import->raw, return_elsewhere) ||
		    (text_in_list(usage->import->raw, call_back) &&
		     usage->call_sites <= FEW_ENOUGH) ||
		    plan_values_return_reads_global(usage->traced->capture))
			continue;
		if (!lookup->find(lookup, file->binary, usage->import, &definitions, err))
			return false;
		if (!can_probe(plan, &definitions))
			continue;
		probe_import(file, usage, &definitions);
		*spared += usage->call_sites;
		report(plan->reporter, REPORT_DETAIL,
		       "%s: returns by exit sites in %s: it is called from %zu places",
		       usage->traced->function.name, definitions.items->binary->path,
		       usage->call_sites);
	}
	return true;
}

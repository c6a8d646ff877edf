// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/call_sites.h"

#include "binary/imports.h"
#include "binary/symbols.h"

static void visit_register_calls(struct call_site site, uint64_t loaded, call_site_fn *visit,
				 void *context)
{
	vector_each(step, &site.cfg->instructions) {
		if (!step->is_indirect)
			continue;

		struct operand target = cfg_effects(site.cfg, step).target;

		site.instruction = step;
		site.via_register = target.reg;
		if (!target.is_memory && target.reg != NO_REGISTER &&
		    (loaded & REGISTER_BIT(target.reg)))
			visit(context, &site);
	}
}

/* Checks what the scan found against the decoded function. */
static void visit_xref(struct call_site site, call_site_fn *visit, void *context)
{
	struct operand address;
	bool loads_got = cfg_address(site.cfg, site.instruction, &address) && address.is_memory &&
			 (uint64_t)address.offset == site.target;

	if (site.instruction->target == site.target || (loads_got && site.instruction->is_indirect))
		visit(context, &site);
	else if (loads_got)
		visit_register_calls(site, cfg_effects(site.cfg, site.instruction).written, visit,
				     context);
}

void call_sites_visit_references(struct binary *binary, const struct map *targets,
				 const struct xref *xrefs, size_t count, call_site_fn *visit,
				 void *context)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct range extent = { 0 };
	struct error unused;
	bool is_read = false;

	for (const struct xref *xref = xrefs; count--; xref++) {
		uint64_t from = xref->from_vaddr;

		if (!range_has(extent, from)) {
			cfg_free(&cfg);
			is_read = symbols_extent(binary, from, &extent) &&
				  cfg_read(binary, extent.start, &cfg, &unused);
		}

		struct call_site site = {
			.cfg = &cfg,
			.instruction = is_read ? cfg_around(&cfg, from) : NULL,
			.target = xref->to_vaddr,
			.value = map_get(targets, xref->to_vaddr),
			.via_register = NO_REGISTER,
		};

		if (site.instruction && !imports_is_in_stubs(binary, from))
			visit_xref(site, visit, context);
	}
}

void call_sites_visit(struct binary *binary, const struct map *targets, size_t limit,
		      call_site_fn *visit, void *context)
{
	AUTO(vector_free) xref_vector xrefs = { 0 };
	AUTO(map_free) struct map counts = { 0 };
	size_t kept = 0;

	xrefs_find(binary, targets, &xrefs);
	xrefs_count(&xrefs, &counts);
	vector_each(xref, &xrefs) {
		if ((uintptr_t)map_get(&counts, xref->to_vaddr) <= limit)
			xrefs.items[kept++] = *xref;
	}
	call_sites_visit_references(binary, targets, xrefs.items, kept, visit, context);
}

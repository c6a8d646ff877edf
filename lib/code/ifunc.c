// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/ifunc.h"

#include "base/text.h"
#include "binary/imports.h"
#include "binary/symbols.h"
#include "code/cfg.h"

/* Code for a library loads the address of an exported function from a slot. */
static uint64_t slot_target(struct binary *binary, uint64_t slot_vaddr)
{
	const struct import *import = imports_by_slot(binary, slot_vaddr);
	struct symbols all = symbols_all(binary);

	vector_each(symbol, &all) {
		if (import && import->raw && !symbol->is_ifunc &&
		    text_equal(symbol->raw, import->raw))
			return symbol->vaddr;
	}
	return 0;
}

static void collect(struct binary *binary, uint64_t vaddr, int levels, address_vector *out)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct error unused;
	struct range extent;

	if (!cfg_read(binary, vaddr, &cfg, &unused))
		return;
	vector_each(step, &cfg.instructions) {
		struct operand address;

		if (levels && step->target && !cfg_at(&cfg, step->target))
			collect(binary, step->target, levels - 1, out);
		if (step->flow != FLOW_NEXT || !cfg_address(&cfg, step, &address))
			continue;

		uint64_t target = address.is_memory ? slot_target(binary, address.offset)
						    : (uint64_t)address.offset;

		if (symbols_extent(binary, target, &extent) && extent.start == target)
			vector_push(out, target);
	}
}

void ifunc_candidates(struct binary *binary, uint64_t resolver_vaddr, address_vector *out)
{
	collect(binary, resolver_vaddr, 0, out);
	if (!out->count)
		collect(binary, resolver_vaddr, 1, out);
}

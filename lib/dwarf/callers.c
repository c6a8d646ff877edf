// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/callers.h"

#include <sys/param.h>

#include "arch/register_use.h"
#include "base/text.h"
#include "binary/imports.h"
#include "binary/symbols.h"
#include "dwarf/type.h"
#include "dwarf/units.h"

enum {
	MAX_DEPTH = 4,
	MAX_CALLERS = 16,
	MAX_CALLER_SIZE = 1 << 20,
};

static bool begins_instruction(struct binary *binary, uint64_t vaddr)
{
	struct instruction step;
	struct range extent;

	if (!symbols_extent(binary, vaddr, &extent))
		return false;

	size_t size = MIN(extent.end - extent.start, MAX_CALLER_SIZE), at = 0;
	AUTO(free) uint8_t *code = memory_resize(NULL, size, 1);

	if (!binary_read(binary, extent.start, code, size))
		return true;
	for (; extent.start + at < vaddr; at += step.length) {
		if (at >= size || !arch_decode(code + at, size - at, extent.start + at, &step))
			return true;
	}
	return extent.start + at == vaddr;
}

/* A neighbour's tail call may be a jump that is too short for the scan. */
static void add_short_jumps(struct binary *binary, uint64_t vaddr, xref_vector *out)
{
	AUTO(vector_free) xref_vector jumps = { 0 };

	xrefs_find_short(binary, vaddr, &jumps);
	vector_each(jump, &jumps) {
		if (begins_instruction(binary, jump->from_vaddr))
			vector_push(out, *jump);
	}
}

/* The scan does not decode, but stray bytes hardly ever lead to a function's start. */
xref_vector callers_find(struct binary *binary, uint64_t vaddr, size_t limit)
{
	xref_vector xrefs = { 0 };

	xrefs_find_indexed(binary, vaddr, limit, &xrefs);
	add_short_jumps(binary, vaddr, &xrefs);
	return xrefs;
}

/* A library calls the functions that it exports through its own PLT or GOT. */
static void add_plt_calls(struct binary *binary, uint64_t vaddr, xref_vector *out)
{
	struct symbols aliases = symbols_at(binary, vaddr);
	struct imports imports = imports_all(binary);

	vector_each(import, &imports) {
		for (size_t i = 0; import->is_defined_here && import->raw && i < aliases.count;
		     i++) {
			if (!text_equal(import->raw, aliases.items[i].raw))
				continue;
			xrefs_find_indexed(binary, import->slot_vaddr, SIZE_MAX, out);
			if (import->stub_vaddr)
				xrefs_find_indexed(binary, import->stub_vaddr, SIZE_MAX, out);
		}
	}
}

static bool is_used(struct binary *binary, uint64_t vaddr, int reg, int depth);

static bool returns_in(struct binary *binary, uint64_t vaddr, int reg)
{
	Dwarf_Die function;

	if (!units_function(binary, vaddr, &function))
		return false;

	const struct type *type = die_type(binary, &function);

	return type->kind != TYPE_VOID && (type->kind == TYPE_FLOAT) == register_is_float(reg);
}

static bool is_used_by(struct binary *binary, const struct xref *xref, int reg, int depth)
{
	struct instruction step;
	struct range caller;

	if (!symbols_extent(binary, xref->from_vaddr, &caller))
		return false;

	size_t size = MIN(caller.end - caller.start, MAX_CALLER_SIZE);
	size_t at = xref->from_vaddr - caller.start;
	AUTO(free) uint8_t *code = memory_resize(NULL, size, 1);

	if (at >= size || !binary_read(binary, caller.start, code, size) ||
	    !arch_decode(code + at, size - at, xref->from_vaddr, &step))
		return false;

	enum result_use use = step.flow == FLOW_CALL
				      ? register_use_of_result(code, size, at + step.length, reg)
				      : RESULT_PASSED_ON;

	if (use != RESULT_PASSED_ON)
		return use == RESULT_READ;
	if (caller.start == xref->to_vaddr || !returns_in(binary, caller.start, reg))
		return false;

	struct symbols aliases = symbols_at(binary, caller.start);

	return (aliases.count && !aliases.items[0].is_local) ||
	       (depth < MAX_DEPTH && is_used(binary, caller.start, reg, depth + 1));
}

static bool is_used(struct binary *binary, uint64_t vaddr, int reg, int depth)
{
	AUTO(vector_free) xref_vector xrefs = callers_find(binary, vaddr, MAX_CALLERS >> depth);

	vector_each(xref, &xrefs) {
		if (is_used_by(binary, xref, reg, depth))
			return true;
	}
	return !xrefs.count;
}

bool callers_use_result(struct binary *binary, uint64_t vaddr, int reg)
{
	return is_used(binary, vaddr, reg, 0);
}

bool callers_are_compiled_apart(struct binary *binary, Dwarf_Die *function, uint64_t vaddr)
{
	AUTO(vector_free) xref_vector xrefs = callers_find(binary, vaddr, SIZE_MAX);

	add_plt_calls(binary, vaddr, &xrefs);
	vector_each(xref, &xrefs) {
		const struct unit *unit = units_at(binary, xref->from_vaddr);

		if (!imports_is_in_stubs(binary, xref->from_vaddr) &&
		    (!unit || unit->die.cu == function->cu || unit_is_merged(binary, unit)))
			return false;
	}
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/callers.h"

#include <sys/param.h>

#include "arch/prologue.h"
#include "base/text.h"
#include "binary/imports.h"
#include "binary/symbols.h"
#include "dwarf/type.h"
#include "dwarf/units.h"

enum {
	DEEPEST_CALLER = 4,
	MOST_CALLERS = 16,
	SHORT_REACH = 130,
	LARGEST_CALLER = 1 << 20,
};

struct transfer {
	uint64_t target;
	uint64_t vaddr;
};

typedef VECTOR(struct transfer) transfer_vector;

static int compare_targets(const void *left, const void *right)
{
	const struct transfer *a = left, *b = right;

	return ORDER(a->target, b->target) ?: ORDER(a->vaddr, b->vaddr);
}

static void add_transfer(void *context, uint64_t from, uint64_t to, bool is_jump)
{
	(void)is_jump;
	vector_push((transfer_vector *)context, { to, from });
}

/* The scan does not decode, but stray bytes hardly ever lead to the start of a function. */
static void index_build(struct binary *binary, void *index)
{
	vector_each(segment, &binary->segments) {
		size_t size = segment->is_code ? segment->vaddrs.end - segment->vaddrs.start : 0;
		AUTO(free) uint8_t *code = memory_zeroed(size + LONGEST_INSTRUCTION);

		if (binary_read(binary, segment->vaddrs.start, code, size))
			arch_scan(&(struct scan){ .found = add_transfer, .context = index }, code,
				  size, segment->vaddrs.start);
	}
	vector_sort((transfer_vector *)index, compare_targets);
}

static void add_long_transfers(struct binary *binary, uint64_t vaddr, size_t most,
			       transfer_vector *out)
{
	static const struct index_kind kind = { sizeof(transfer_vector), index_build, vector_free };
	const transfer_vector *all = binary_index(binary, &kind);
	size_t first = vector_bisect(all, it->target < vaddr);

	for (size_t i = first; i < all->count && all->items[i].target == vaddr && i - first < most;
	     i++)
		vector_push(out, all->items[i]);
}

static bool begins_instruction(struct binary *binary, uint64_t vaddr)
{
	struct instruction step;
	struct range extent;

	if (!symbols_extent(binary, vaddr, &extent))
		return false;

	size_t size = MIN(extent.end - extent.start, LARGEST_CALLER), at = 0;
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
static void add_short_transfers(struct binary *binary, uint64_t vaddr, transfer_vector *out)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);
	uint64_t start = vaddr - (segment ? MIN(vaddr - segment->vaddrs.start, SHORT_REACH) : 0);
	uint8_t code[2 * SHORT_REACH];
	size_t size = segment ? MIN(segment->vaddrs.end - start, sizeof(code)) : 0;

	if (!binary_read(binary, start, code, size))
		return;
	for (uint64_t from = start; from + 1 < start + size; from++) {
		if (arch_short_jump_target(code + (from - start), from) == vaddr &&
		    begins_instruction(binary, from))
			vector_push(out, { vaddr, from });
	}
}

/* A library calls the functions that it exports through its own PLT or GOT. */
static void add_imported_transfers(struct binary *binary, uint64_t vaddr, transfer_vector *out)
{
	struct symbols aliases = symbols_at(binary, vaddr);
	struct imports imports = imports_all(binary);

	vector_each(import, &imports) {
		for (size_t i = 0; import->is_defined_here && import->raw && i < aliases.count;
		     i++) {
			if (!text_equal(import->raw, aliases.items[i].raw))
				continue;
			add_long_transfers(binary, import->slot_vaddr, SIZE_MAX, out);
			if (import->stub_vaddr)
				add_long_transfers(binary, import->stub_vaddr, SIZE_MAX, out);
		}
	}
}

static bool is_used(struct binary *binary, uint64_t vaddr, int depth);

static bool returns_something(struct binary *binary, uint64_t vaddr)
{
	Dwarf_Die function;

	if (!units_function(binary, vaddr, &function))
		return false;

	const struct type *type = die_type(binary, &function);

	return type->kind != TYPE_VOID && type->kind != TYPE_FLOAT;
}

static bool is_used_by(struct binary *binary, const struct transfer *transfer, int depth)
{
	struct instruction step;
	struct range caller;

	if (!symbols_extent(binary, transfer->vaddr, &caller))
		return false;

	size_t size = MIN(caller.end - caller.start, LARGEST_CALLER);
	size_t at = transfer->vaddr - caller.start;
	AUTO(free) uint8_t *code = memory_resize(NULL, size, 1);

	if (at >= size || !binary_read(binary, caller.start, code, size) ||
	    !arch_decode(code + at, size - at, transfer->vaddr, &step))
		return false;

	enum result_use use = step.flow == FLOW_CALL
				      ? prologue_result_use(code, size, at + step.length)
				      : RESULT_PASSED_ON;

	if (use != RESULT_PASSED_ON)
		return use == RESULT_READ;
	if (caller.start == transfer->target || !returns_something(binary, caller.start))
		return false;

	struct symbols aliases = symbols_at(binary, caller.start);

	return (aliases.count && !aliases.items[0].is_local) ||
	       (depth < DEEPEST_CALLER && is_used(binary, caller.start, depth + 1));
}

static bool is_used(struct binary *binary, uint64_t vaddr, int depth)
{
	AUTO(vector_free) transfer_vector transfers = { 0 };

	add_long_transfers(binary, vaddr, MOST_CALLERS >> depth, &transfers);
	add_short_transfers(binary, vaddr, &transfers);
	vector_each(transfer, &transfers) {
		if (is_used_by(binary, transfer, depth))
			return true;
	}
	return !transfers.count;
}

bool callers_use_result(struct binary *binary, uint64_t vaddr)
{
	return is_used(binary, vaddr, 0);
}

bool callers_are_compiled_apart(struct binary *binary, Dwarf_Die *function, uint64_t vaddr)
{
	AUTO(vector_free) transfer_vector transfers = { 0 };

	add_long_transfers(binary, vaddr, SIZE_MAX, &transfers);
	add_short_transfers(binary, vaddr, &transfers);
	add_imported_transfers(binary, vaddr, &transfers);
	vector_each(transfer, &transfers) {
		const struct unit *unit = units_at(binary, transfer->vaddr);

		if (!imports_is_in_stubs(binary, transfer->vaddr) &&
		    (!unit || unit->die.cu == function->cu || unit_is_merged(binary, unit)))
			return false;
	}
	return true;
}

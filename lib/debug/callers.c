// SPDX-License-Identifier: GPL-2.0-or-later
#include "debug/callers.h"

#include <sys/param.h>

#include "arch/prologue.h"
#include "binary/symbols.h"
#include "debug/type.h"
#include "debug/units.h"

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
	static const struct index_kind kind = { sizeof(transfer_vector), index_build, vector_free };
	const transfer_vector *transfers = binary_index(binary, &kind);
	size_t first = vector_bisect(transfers, it->target < vaddr);
	size_t end = vector_bisect(transfers, it->target <= vaddr);

	for (size_t i = first; i < MIN(end, first + (MOST_CALLERS >> depth)); i++) {
		if (is_used_by(binary, &transfers->items[i], depth))
			return true;
	}

	/* A neighbour's tail call may be a jump that is too short for the scan. */
	bool has_callers = first < end;
	const struct segment *segment = binary_segment_at(binary, vaddr);
	uint64_t start = vaddr - (segment ? MIN(vaddr - segment->vaddrs.start, SHORT_REACH) : 0);
	uint8_t code[2 * SHORT_REACH];
	size_t size = segment ? MIN(segment->vaddrs.end - start, sizeof(code)) : 0;

	if (!binary_read(binary, start, code, size))
		return false;
	for (uint64_t from = start; from + 1 < start + size; from++) {
		if (arch_short_jump_target(code + (from - start), from) != vaddr)
			continue;
		if (is_used_by(binary, &(struct transfer){ vaddr, from }, depth))
			return true;
		has_callers = true;
	}
	return !has_callers;
}

bool callers_use_result(struct binary *binary, uint64_t vaddr)
{
	return is_used(binary, vaddr, 0);
}

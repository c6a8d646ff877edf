// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/memory_result.h"

#include "code/address_taken.h"
#include "code/call_sites.h"
#include "dwarf/callers.h"

enum {
	MAX_CALLS = 64
};

struct frame_place {
	size_t agreeing;
	int64_t offset;
};

static void note_frame_place(void *context, const struct call_site *site)
{
	struct frame_place *place = context;
	int64_t offset;

	if (!result_address_in_frame(site->cfg, site->instruction, &offset) ||
	    (place->agreeing && offset != place->offset))
		return;
	place->agreeing++;
	place->offset = offset;
}

/* Whether all callers are known, and have the result at one distance from their stack pointer. */
static bool find_in_frame(struct binary *binary, uint64_t vaddr, int64_t *offset)
{
	AUTO(vector_free) xref_vector calls = callers_find(binary, vaddr, MAX_CALLS);
	struct frame_place place = { 0 };

	if (!calls.count || calls.count >= MAX_CALLS || address_may_be_taken(binary, vaddr))
		return false;
	call_sites_visit_references(binary, &(struct map){ 0 }, calls.items, calls.count,
				    note_frame_place, &place);
	*offset = place.offset + arch.call_push;
	return place.agreeing == calls.count;
}

void memory_result_place(struct scope *scope, struct address_use use)
{
	struct variable *result = scope->results.items;
	struct piece piece = piece_of(PIECE_MEMORY, llvm_results.address_register, 0);
	int64_t offset;

	if (llvm_results.address_register == NO_REGISTER)
		piece = piece_missing(ADDRESS_NOT_RETURNED);
	else if (use.is_returned)
		piece.path.reg = arch.result_register;
	else if (use.is_kept)
		piece.path.reg = llvm_results.address_register;
	else if (find_in_frame(scope->binary, scope->vaddr, &offset))
		piece.path = path_of(arch.stack_register, offset);
	else
		result->is_by_entry = true;
	result->location = location_of(piece);
}

bool memory_result_place_local(struct scope *scope)
{
	AUTO(cfg_free) struct cfg cfg = { 0 };
	struct error unused;

	if (llvm_results.address_register == NO_REGISTER ||
	    scope_uses_register(scope, llvm_results.address_register) ||
	    !cfg_read(scope->binary, scope->vaddr, &cfg, &unused))
		return false;

	struct address_use use = result_address_use(&cfg);

	if (!result_address_is_used(use))
		return false;
	memory_result_place(scope, use);
	return true;
}

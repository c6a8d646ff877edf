// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/locate.h"

#include <sys/param.h>

#include "base/text.h"
#include "dwarf/location_views.h"
#include "dwarf/type.h"

static enum described locate_constant(Dwarf_Die *variable, struct location *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;
	Dwarf_Word number = 0;

	if (!dwarf_attr_integrate(variable, DW_AT_const_value, &attribute))
		return DESCRIBED_NOT;
	if (dwarf_formudata(&attribute, &number) == 0) {
		location_add(out, piece_constant(number), 0, WORD);
		return DESCRIBED_CONSTANT;
	}
	if (dwarf_formblock(&attribute, &block) != 0)
		return DESCRIBED_NOT;
	for (size_t at = 0; at < block.length; at += WORD) {
		memcpy(&number, block.data + at, MIN(WORD, block.length - at));
		location_add(out, piece_constant(number), at, MIN(WORD, block.length - at));
	}
	return DESCRIBED_CONSTANT;
}

void locate_read_prologue(struct binary *binary, uint64_t vaddr, size_t size, struct prologue *out)
{
	uint8_t code[PROLOGUE_BYTES];

	size = MIN(MIN(size, sizeof(code)), binary_segment_at(binary, vaddr)->vaddrs.end - vaddr);
	prologue_read(code, binary_read(binary, vaddr, code, size) ? size : 0, out);
}

/*
 * LLVM may begin to describe a parameter only after some of the prologue. By then a register may
 * have been given a new value, so this counts only for what was passed in memory.
 */
static enum described locate_soon(const struct moment *moment, Dwarf_Attribute *list,
				  struct location *out)
{
	struct prologue so_far;
	struct evaluation evaluation = { moment, list, .registers = so_far.final };
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;

	if (!moment->prologue || moment->twin_vaddr ||
	    dwarf_getlocations(list, 0, &base, &start, &end, &ops, &count) <= 0 ||
	    start - moment->vaddr > moment->prologue->length)
		return DESCRIBED_NOT;
	evaluation.later_vaddr = start;
	locate_read_prologue(moment->binary, moment->vaddr, start - moment->vaddr, &so_far);
	location_expr_evaluate(&evaluation, ops, count, out);
	if (out->count == 1 && out->pieces[0].kind == PIECE_MEMORY)
		return DESCRIBED_SOON;
	out->count = 0;
	return DESCRIBED_NOT;
}

void moment_set_function(struct moment *moment, Dwarf_Die *function, uint64_t entry_vaddr)
{
	moment->function = *function;
	moment->twin_vaddr = dwarf_haspc(function, entry_vaddr) == 1 ? 0 : entry_vaddr;
}

/*
 * The moment's address as location lists have it. For discarded code the linker writes a tombstone
 * in place of every address: 0, or in the lists of DWARF 4, where that would end them, 1. clang
 * counts from the function's entry, so its lists can still be read. gcc's cannot.
 */
static uint64_t listed_vaddr(const struct moment *moment)
{
	Dwarf_Die function = moment->function;
	Dwarf_Half version;

	if (!moment->twin_vaddr)
		return moment->vaddr;
	if (text_starts(die_producer(&function), "GNU") ||
	    dwarf_cu_info(function.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) != 0)
		return UINT64_MAX;
	return moment->vaddr - moment->twin_vaddr + (version < 5);
}

enum described locate(const struct moment *moment, Dwarf_Die *variable, struct location *out)
{
	Dwarf_Attribute attribute;
	struct evaluation evaluation = { .moment = moment, .attribute = &attribute };
	struct location_views views = location_views_of(moment->binary, variable);
	uint64_t vaddr = listed_vaddr(moment);
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;

	out->count = 0;
	if (!die_location(variable, DW_AT_location, &attribute))
		return locate_constant(variable, out);
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(&attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		uint32_t first_view = location_views_next(&views),
			 end_view = location_views_next(&views);
		bool is_once = start == 0 && end == (Dwarf_Addr)-1;
		/* Before the function has done anything, the earliest entry has the argument. */
		bool is_argument = moment->prologue && start == vaddr;

		if (!is_once && !is_argument &&
		    (vaddr < start || (vaddr == start && moment->view < first_view) ||
		     vaddr > end || (vaddr == end && moment->view >= end_view)))
			continue;
		if (is_once && moment->is_in_prologue) {
			*out = location_of(piece_missing(NOT_IN_PLACE));
			return DESCRIBED_ONCE;
		}
		evaluation.size = moment->prologue ? die_type(moment->binary, variable)->size : 0;
		evaluation.is_after_prologue = is_once && moment->prologue;
		location_expr_evaluate(&evaluation, ops, count, out);
		return !count ? DESCRIBED_NOT : is_once ? DESCRIBED_ONCE : DESCRIBED_HERE;
	}
	return locate_soon(moment, &attribute, out);
}

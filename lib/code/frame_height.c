// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/frame_height.h"

#include <dwarf.h>

#include "binary/cfi.h"
#include "binary/fde.h"
#include "binary/symbols.h"
#include "code/frame_scan.h"

enum frame_height frame_height_at(struct binary *binary, uint64_t vaddr)
{
	AUTO(free) Dwarf_Frame *frame = NULL;
	Dwarf_Op room[3], *rule, *saved;
	size_t count, saved_count;
	bool is_signal;

	if (dwarf_cfi_addrframe(cfi_loaded(binary), vaddr, &frame) != 0 ||
	    dwarf_frame_cfa(frame, &rule, &count) != 0)
		return HEIGHT_UNKNOWN;

	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	bool has_no_caller =
		dwarf_frame_register(frame, return_column, room, &saved, &saved_count) == 0 &&
		saved_count == 0 && saved == room;

	if (is_signal || has_no_caller)
		return HEIGHT_OTHER;
	if (count == 1 && rule->atom == DW_OP_bregx &&
	    rule->number == (Dwarf_Word)arch.stack_register &&
	    rule->number2 == (Dwarf_Word)arch.call_push)
		return HEIGHT_OF_ENTRY;

	/* The table may describe from the start a frame that is still to be built. */
	const struct fde_extent *extent =
		frame_is_built_from(binary, vaddr) ? fde_extent(binary, vaddr) : NULL;

	return extent && extent->vaddrs.start == vaddr ? HEIGHT_OF_ENTRY : HEIGHT_OTHER;
}

bool code_is_call_target(struct binary *binary, uint64_t vaddr)
{
	struct symbols aliases = symbols_at(binary, vaddr);

	if (vaddr == binary->entry_vaddr || (aliases.count && aliases.items[0].is_cold))
		return false;
	return frame_height_at(binary, vaddr) != HEIGHT_OTHER;
}

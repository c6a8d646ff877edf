// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/frame_rule.h"

#include <dwarf.h>

#include "binary/cfi.h"
#include "binary/symbols.h"

bool frame_rule_at(struct binary *binary, uint64_t vaddr, struct operand *out, uint64_t *end_vaddr)
{
	AUTO(free) Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;

	/* Go has only .debug_frame. */
	if (dwarf_cfi_addrframe(cfi_loaded(binary), vaddr, &frame) != 0 &&
	    dwarf_cfi_addrframe(cfi_debug(binary), vaddr, &frame) != 0)
		return false;
	if (dwarf_frame_cfa(frame, &rule, &count) != 0 || count != 1 || rule->atom != DW_OP_bregx ||
	    rule->number > INT8_MAX || !arch_register_name((int)rule->number))
		return false;
	dwarf_frame_info(frame, NULL, end_vaddr, NULL);
	*out = (struct operand){ .reg = (int)rule->number, .offset = (int64_t)rule->number2 };
	return true;
}

bool frame_rule_is_named(struct binary *binary, uint64_t vaddr, int64_t offset, uint64_t size)
{
	const struct segment *segment = binary_segment_at(binary, vaddr);
	struct instruction step;
	struct range extent;

	if (!segment || !symbols_extent(binary, vaddr, &extent) || extent.end > segment->vaddrs.end)
		return false;

	size_t length = extent.end - vaddr;
	AUTO(free) uint8_t *code = memory_resize(NULL, length, 1);

	if (!binary_read(binary, vaddr, code, length))
		return false;
	for (size_t at = 0; arch_decode(code + at, length - at, vaddr + at, &step);
	     at += step.length) {
		struct effects effects;
		struct operand rule;
		uint64_t end;

		arch_effects(code + at, &step, &effects);
		if (effects.has_address && frame_rule_at(binary, step.vaddr, &rule, &end) &&
		    rule.reg == effects.address.reg &&
		    (uint64_t)effects.address.offset - rule.offset + arch.call_push - offset < size)
			return true;
	}
	return false;
}

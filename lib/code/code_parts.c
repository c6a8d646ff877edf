// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/code_parts.h"

#include "binary/fde.h"
#include "binary/symbols.h"

enum {
	MAX_PADDING_SIZE = 64
};

uint64_t code_parts_skip_padding(struct binary *binary, uint64_t vaddr)
{
	uint8_t code[MAX_INSTRUCTION_SIZE];
	struct instruction padding;
	struct range extent;
	uint64_t at = vaddr;

	/* Where a linker has deleted a jump, an FDE may still cover the padding in its place. */
	while (at - vaddr < MAX_PADDING_SIZE &&
	       !(symbols_extent(binary, at, &extent) && extent.start == at) &&
	       binary_read(binary, at, code, sizeof(code)) &&
	       arch_decode(code, sizeof(code), at, &padding) && padding.is_nop)
		at += padding.length;
	return at;
}

bool code_parts_is_own_cold(const struct cfg *cfg, uint64_t vaddr)
{
	struct symbols aliases = symbols_at(cfg->binary, cfg->entry_vaddr);
	struct symbols next = symbols_at(cfg->binary, vaddr);

	if (!next.count || !next.items->is_cold)
		return false;
	vector_each(alias, &aliases) {
		for (struct symbol *cold = NULL;
		     (cold = symbols_next_cold(cfg->binary, alias, cold));) {
			if (cold->vaddr == vaddr)
				return true;
		}
	}
	return false;
}

bool code_parts_have_handlers(const struct cfg *cfg)
{
	vector_each(part, &cfg->parts) {
		const struct fde_extent *frame = fde_extent(cfg->binary, part->vaddrs.start);

		if (frame && frame->has_handlers)
			return true;
	}
	return false;
}

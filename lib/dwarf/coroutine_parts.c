// SPDX-License-Identifier: GPL-2.0-or-later
#include "dwarf/coroutine_parts.h"

#include "base/text.h"

bool coroutine_parts_include(const char *raw)
{
	const char *suffix = strchr(raw, '.');

	return suffix && text_in_list(suffix, ".resume .destroy .cleanup");
}

void coroutine_parts_keep_to_frame(struct scope *scope, bool is_optimised)
{
	scope->results.count = 0;
	vector_each(parameter, &scope->variables) {
		const struct piece *piece = parameter->location.pieces;

		/* Optimised code may keep a later value elsewhere in the frame. */
		if (is_optimised || parameter->location.count != 1 || piece->kind != PIECE_MEMORY ||
		    piece->path.reg != arch.argument_registers[0])
			parameter->location.count = 0;
	}
}

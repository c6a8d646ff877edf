// SPDX-License-Identifier: GPL-2.0-or-later
#include "code/jump_table.h"

#include <sys/param.h>

#include "binary/symbols.h"
#include "code/frame_height.h"

enum {
	MAX_ENTRIES = 4096,
	BLOCK_ENTRIES = 128, /* that are read at once */
};

static bool is_known(const struct cfg *cfg, uint64_t vaddr, struct range *extent)
{
	vector_each(part, &cfg->parts) {
		*extent = part->vaddrs;
		if (range_has(*extent, vaddr))
			return true;
	}
	return false;
}

/* A table of whole functions is no switch. */
static bool is_stray_part(struct binary *binary, uint64_t target, struct range *extent)
{
	if (!symbols_extent(binary, target, extent))
		return false;

	return !code_is_call_target(binary, extent->start) ||
	       (extent->start == target && !symbols_covering(binary, target));
}

/* Nothing says where a table ends, so it is read up to the first entry that makes no sense. */
static void read_table(const struct cfg *cfg, uint64_t table, bool is_relative, range_vector *out)
{
	size_t size = is_relative ? sizeof(int32_t) : sizeof(uint64_t), first = out->count;
	bool leads_inside = false;
	const struct segment *segment = binary_segment_at(cfg->binary, table);
	size_t count = segment ? MIN(MAX_ENTRIES, (segment->vaddrs.end - table) / size) : 0;
	uint8_t block[BLOCK_ENTRIES * sizeof(uint64_t)];
	struct range extent;

	for (size_t i = 0; i < count; i++) {
		uint64_t entry = 0;

		if (i % BLOCK_ENTRIES == 0 && !binary_read(cfg->binary, table + i * size, block,
							   MIN(BLOCK_ENTRIES, count - i) * size))
			break;
		memcpy(&entry, block + i % BLOCK_ENTRIES * size, size);

		uint64_t target = is_relative ? table + (int32_t)entry : entry;

		if (is_known(cfg, target, &extent))
			leads_inside = true;
		else if (!is_stray_part(cfg->binary, target, &extent))
			break;
		vector_push(out, extent);
	}
	/* A table of addresses may be one of functions; a table of offsets is always a switch's. */
	if (!leads_inside && !is_relative)
		out->count = first;
}

void jump_table_find_parts(const struct cfg *cfg, range_vector *out)
{
	vector_each(step, &cfg->instructions) {
		if (step->names_no_address)
			continue;

		struct effects effects = cfg_effects(cfg, step);
		struct operand address = effects.address;

		if (effects.has_address && !effects.is_page && address.reg == NO_REGISTER &&
		    address.is_memory == address.is_indexed)
			read_table(cfg, address.offset, !address.is_indexed && !effects.is_constant,
				   out);
	}
}

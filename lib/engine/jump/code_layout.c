// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/code_layout.h"

#include <fcntl.h>

/* One that has no patches may have been loaded anew, a little way off. */
static bool is_placed_at(const struct placed_file *placed, const struct mapping *mapping)
{
	if (!placed->stubs.end)
		return placed->code.start == mapping->start && placed->code.end == mapping->end &&
		       placed->binary->inode == mapping->inode;
	return mapping->inode && placed->code.start < mapping->end &&
	       placed->code.end > mapping->start;
}

/* One that has just been patched must not be opened by its mapping, which now leads to a memfd. */
static bool find_file(const struct space *space, struct mapped_files *files, pid_t pid,
		      const struct mapping *mapping, struct loaded *out)
{
	vector_each(placed, &space->files) {
		if (is_placed_at(placed, mapping)) {
			*out = (struct loaded){ placed->binary, placed->bias,
						.addresses = { mapping->start, mapping->end } };
			return true;
		}
	}
	return mapped_files_open_mapping(files, pid, mapping, out);
}

static uint32_t number_layout(const struct space *space, struct mapped_files *files, pid_t pid,
			      const mapping_vector *mappings)
{
	struct stack_reader *reader = &space->ring->stacks;
	struct code_layout layout = { 0 };

	vector_each(mapping, mappings) {
		struct loaded loaded;

		if (mapping->is_code && find_file(space, files, pid, mapping, &loaded))
			vector_push(&layout.files, loaded);
	}
	vector_each(placed, &space->files) {
		if (placed->stubs.end)
			vector_push(&layout.stubs, placed->stub_map);
	}

	uint32_t number = stack_reader_add_layout(reader, &layout);

	vector_free(&layout.files);
	vector_free(&layout.stubs);
	return number;
}

void code_layout_publish(const struct space *space, struct mapped_files *files, pid_t pid,
			 const mapping_vector *mappings)
{
	const uint64_t kernel_half = (uint64_t)1 << 55; /* which a signature leaves alone */

	if (!space->ring)
		return;

	struct sampler_settings settings = {
		.address_mask = arch_return_address(~kernel_half),
		.register_count = stack_facts.register_count,
		.frame_register = arch.frame_register,
		.link_register = arch.link_register == NO_REGISTER ? 0 : arch.link_register,
		.layout = number_layout(space, files, pid, mappings),
	};
	/* See space_spare_descriptor(). */
	AUTO(close) int memory = space->memory < 0 ? maps_open_memory(pid, O_RDWR) : -1;
	struct space reachable = *space;

	reachable.memory = space->memory < 0 ? memory : space->memory;
	space_write(&reachable, offsetof(struct space_state, sampler), &settings, sizeof(settings));
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/code_layout.h"

#include <fcntl.h>

/* A program that loads many files would otherwise have each opened anew for each. */
static const struct loaded *find_known(const struct stack_reader *reader,
				       const struct mapping *mapping)
{
	if (!reader->layouts.count)
		return NULL;

	const loaded_vector *last = &vector_last(&reader->layouts)->files;
	size_t at = vector_bisect(last, it->addresses.start < mapping->start);
	const struct loaded *file = at < last->count ? &last->items[at] : NULL;

	return file && file->addresses.start == mapping->start &&
			       file->addresses.end == mapping->end && file->binary->fd >= 0 &&
			       file->binary->inode == mapping->inode
		       ? file
		       : NULL;
}

static uint32_t number_layout(const struct space *space, struct mapped_files *files, pid_t pid,
			      const mapping_vector *mappings)
{
	struct stack_reader *reader = &space->ring->stacks;
	struct code_layout layout = { 0 };

	vector_each(mapping, mappings) {
		const struct loaded *known = find_known(reader, mapping);
		struct loaded loaded;

		if (mapping->is_code &&
		    (known || mapped_files_open_mapping(files, pid, mapping, &loaded)))
			vector_push(&layout.files, known ? *known : loaded);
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

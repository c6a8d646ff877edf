// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/libc_places.h"

#include "binary/libc_layout.h"

static void add_libc(const struct placed_file *file, const struct libc_layout *layout,
		     uint64_t loader_state, struct libc_places *out)
{
	const struct thread_pointer_facts *facts = &thread_pointer_facts;
	bool is_glibc = layout->kind == LIBC_GLIBC && loader_state;

	out->has_errno = layout->has_errno;
	out->errno_offset = layout->errno_place.offset;
	if (layout->errno_place.slot_vaddr)
		out->errno_slot_address = file->bias + layout->errno_place.slot_vaddr;
	out->has_vectors = is_glibc || layout->kind == LIBC_MUSL;
	out->vector_offset = is_glibc ? facts->glibc_vector_offset : facts->musl_vector_offset;
	out->modules_address = is_glibc ? loader_state + layout->modules_offset : 0;
}

void libc_places_publish(const struct space *space)
{
	struct libc_places places = {
		.reads_thread_pointer = arch_reads_thread_pointer(),
		.static_resolver = thread_pointer_facts.static_resolver,
		.static_resolver_mask = thread_pointer_facts.static_resolver_mask,
	};
	const struct placed_file *libc = NULL;
	size_t libc_count = 0, loader_count = 0;
	uint64_t loader_state = 0;

	vector_each(file, &space->files) {
		const struct libc_layout *layout = libc_layout_of(file->binary);

		if (layout->kind != LIBC_NONE) {
			libc = file;
			libc_count++;
		}
		if (layout->loader_state_vaddr) {
			loader_state = file->bias + layout->loader_state_vaddr;
			loader_count++;
		}
	}
	/* After dlmopen there are several, and nothing says which one a site's file uses. */
	if (libc_count == 1)
		add_libc(libc, libc_layout_of(libc->binary), loader_count == 1 ? loader_state : 0,
			 &places);
	space_write(space, offsetof(struct space_state, libc), &places, sizeof(places));
}

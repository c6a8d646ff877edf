// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/leftovers.h"

#include <fcntl.h>
#include <linux/futex.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "engine/jump/install.h"
#include "process/patched_maps.h"
#include "recorder/shared.h"

static bool is_stubs(const struct mapping *mapping, uint64_t *run_id)
{
	return patched_maps_is_stubs(mapping, run_id) && !mapping->file_offset;
}

/* The mapping that the word at `address` points into, or NULL. */
static const struct mapping *follow_pointer(const struct leftovers *leftovers, uint64_t address)
{
	uint64_t pointer;

	return file_read_at(leftovers->memory_fd, &pointer, sizeof(pointer), (off_t)address)
		       ? maps_find(&leftovers->mappings, pointer)
		       : NULL;
}

static const struct mapping *state_of(const struct leftovers *leftovers,
				      const struct mapping *stubs)
{
	const struct mapping *state = follow_pointer(
		leftovers, stubs->start + offsetof(struct stubs_header, space_address));

	return state && patched_maps_is_state(state) ? state : NULL;
}

static const struct mapping *ring_of(const struct leftovers *leftovers, const struct mapping *state)
{
	const struct mapping *ring =
		state ? follow_pointer(leftovers, state->start + offsetof(struct space_state, ring))
		      : NULL;

	return ring && patched_maps_is_ring(ring) ? ring : NULL;
}

static bool has_reader(const struct leftovers *leftovers, const struct mapping *ring)
{
	uint32_t reader;

	return ring &&
	       file_read_at(leftovers->memory_fd, &reader, sizeof(reader),
			    (off_t)(ring->start + offsetof(struct ring_header, reader))) &&
	       reader && !(reader & FUTEX_OWNER_DIED);
}

/* Stubs that lead to no ring are not understood, and may be those of another version. */
static bool is_over(const struct leftovers *leftovers, const struct mapping *stubs)
{
	const struct mapping *ring = ring_of(leftovers, state_of(leftovers, stubs));

	return ring && !has_reader(leftovers, ring);
}

bool leftovers_find(pid_t tid, uint64_t run_id, struct leftovers *out)
{
	AUTO(map_free) struct map live_runs = { 0 };
	uint64_t its_run_id;
	ino_t inode;

	*out = (struct leftovers){ tid, .memory_fd = maps_open_memory(tid, O_RDWR) };
	if (out->memory_fd < 0)
		return false;
	maps_read_raw(tid, &out->mappings);
	vector_each(mapping, &out->mappings) {
		if (!is_stubs(mapping, &its_run_id))
			continue;
		if (its_run_id == run_id || is_over(out, mapping))
			vector_push(&out->stubs, mapping);
		else
			map_add(&live_runs, its_run_id);
	}
	vector_each(mapping, &out->mappings) {
		if (patched_maps_is_pages(mapping, &its_run_id, &inode) &&
		    !map_get(&live_runs, its_run_id))
			vector_push(&out->pages, mapping);
	}
	return true;
}

const struct mapping *leftovers_at(const mapping_list *list, uint64_t address)
{
	size_t at = vector_bisect(list, (*it)->end <= address);

	return at < list->count && list->items[at]->start <= address ? list->items[at] : NULL;
}

/* Not the vDSO or a library, which may lie in the gap between a file's segments. */
static bool may_be_copy(const struct mapping *mapping)
{
	return mapping->is_code &&
	       (mapping->inode ? strstr(mapping->path, " (deleted)") != NULL
			       : !*mapping->path || text_starts(mapping->path, "[anon"));
}

/*
 * Some programs put a copy in the place of their code, to have it in huge pages, and that still has
 * the jumps. It would lie between the file's load address and its data.
 */
static bool has_copied_code(const struct leftovers *leftovers, const struct mapping *stubs)
{
	struct stubs_header header;
	bool has_other_code = false;
	uint64_t run_id;
	ino_t inode;

	if (!file_read_at(leftovers->memory_fd, &header, sizeof(header), (off_t)stubs->start))
		return true;
	vector_each(mapping, &leftovers->mappings) {
		if (mapping->start < header.bias || patched_maps_is_stubs(mapping, &run_id) ||
		    patched_maps_is_pages(mapping, &run_id, &inode))
			continue;
		if (mapping->inode != header.inode)
			has_other_code |= may_be_copy(mapping);
		else if (mapping->is_writable)
			return has_other_code;
	}
	return false;
}

static void add_data(const struct leftovers *leftovers, const struct mapping *stubs,
		     struct map *set)
{
	const struct mapping *state = state_of(leftovers, stubs), *ring = ring_of(leftovers, state);

	if (state)
		map_add(set, state->start);
	if (ring)
		map_add(set, ring->start);
}

/* A run that was killed early has left these with no stubs. */
static bool is_abandoned_data(const struct leftovers *leftovers, const struct mapping *mapping)
{
	if (patched_maps_is_state(mapping))
		return !has_reader(leftovers, ring_of(leftovers, mapping));
	return patched_maps_is_ring(mapping) && !has_reader(leftovers, mapping);
}

void leftovers_list_unused(const struct leftovers *leftovers, const resume_point_vector *points,
			   mapping_list *out)
{
	AUTO(map_free) struct map occupied = { 0 };
	AUTO(map_free) struct map needed = { 0 };
	AUTO(map_free) struct map released = { 0 };
	uint64_t run_id;

	vector_each(point, points) {
		const struct mapping *stubs = leftovers_at(&leftovers->stubs, point->pc);

		if (stubs)
			map_add(&occupied, stubs->start);
	}
	vector_each(mapping, &leftovers->mappings) {
		if (!is_stubs(mapping, &run_id))
			continue;

		bool is_unused = leftovers_at(&leftovers->stubs, mapping->start) &&
				 !map_get(&occupied, mapping->start) &&
				 !has_copied_code(leftovers, mapping);

		add_data(leftovers, mapping, is_unused ? &released : &needed);
		if (is_unused)
			vector_push(out, mapping);
	}
	vector_each(mapping, &leftovers->mappings) {
		if (!mapping->file_offset && !map_get(&needed, mapping->start) &&
		    (map_get(&released, mapping->start) || is_abandoned_data(leftovers, mapping)))
			vector_push(out, mapping);
	}
}

void leftovers_free(struct leftovers *leftovers)
{
	close_by_scope(&leftovers->memory_fd);
	maps_free(&leftovers->mappings);
	vector_free(&leftovers->pages);
	vector_free(&leftovers->stubs);
}

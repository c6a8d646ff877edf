// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A private mapping is written through /proc, which takes no system call in the process. A shared
 * one cannot be written, and is replaced whole. Either way the pages stay out of uprobes' reach.
 */
#include "engine/jump/code_editor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

#include "base/file.h"
#include "engine/jump/hop_pads.h"
#include "engine/jump/mapped_code.h"
#include "process/follow.h"
#include "process/patched_maps.h"

/* Some edits, and the address that they count from. */
struct edit_list {
	const struct patch *items;
	size_t count;
	uint64_t base;
};

bool code_editor_open(struct code_editor *editor, const frozen_vector *threads, pid_t tid,
		      uint64_t run_id, struct error *err)
{
	*editor = (struct code_editor){ tid, run_id, .memory = -1 };
	maps_read_raw(tid, &editor->mappings);
	resume_points_list(threads, &editor->mappings, &editor->points);
	editor->memory = maps_open_memory(tid, O_RDWR);
	return editor->memory >= 0 || fail_errno(err, "its memory cannot be opened");
}

void code_editor_close(struct code_editor *editor)
{
	if (editor->borrowed)
		borrow_end(editor->borrowed);
	close_by_scope(&editor->memory);
	maps_free(&editor->mappings);
	vector_free(&editor->points);
}

/* The file may have been unloaded, or the process may have begun another program. */
static const struct mapping *find_ours(const struct code_editor *editor, uint64_t address)
{
	const struct mapping *mapping = maps_find(&editor->mappings, address);
	uint64_t run_id;
	ino_t inode;

	return mapping && !mapping->is_writable &&
			       (patched_maps_is_stubs(mapping, &run_id) ||
				patched_maps_is_pages(mapping, &run_id, &inode)) &&
			       run_id == editor->run_id
		       ? mapping
		       : NULL;
}

/* The bytes at these addresses, with the edits that lie wholly there, for the caller to free. */
static uint8_t *read_edited(const struct code_editor *editor, struct range addresses,
			    struct edit_list edits)
{
	size_t size = addresses.end - addresses.start;
	AUTO(free) uint8_t *bytes = memory_resize(NULL, size, 1);

	if (!file_read_at(editor->memory, bytes, size, (off_t)addresses.start))
		return NULL;
	vector_each(edit, &edits) {
		uint64_t address = edits.base + edit->vaddr;

		if (address >= addresses.start && address + edit->size <= addresses.end)
			memcpy(bytes + (address - addresses.start), edit->bytes, edit->size);
	}
	return TAKE(bytes);
}

/* A jump over a hit that crosses a page could be torn, and is left out. */
static bool write_page(const struct code_editor *editor, struct range page, struct edit_list edits,
		       struct error *err)
{
	AUTO(free) uint8_t *bytes = read_edited(editor, page, edits);
	ssize_t size = (ssize_t)(page.end - page.start);

	return (bytes && pwrite(editor->memory, bytes, size, (off_t)page.start) == size) ||
	       fail_errno(err, "its code cannot be written");
}

static bool replace_mapping(struct code_editor *editor, const struct mapping *mapping,
			    struct edit_list edits, struct error *err)
{
	AUTO(free)
	uint8_t *bytes = read_edited(editor, (struct range){ mapping->start, mapping->end }, edits);

	if (!editor->may_borrow) {
		error_set(err, EAGAIN, "none of its threads can be borrowed");
		return false;
	}
	if (!editor->borrowed && !borrow_begin(editor->tid, follow_options, &editor->borrowed, err))
		return false;
	return (bytes && mapped_code_rewrite(editor->borrowed, mapping, bytes)) ||
	       fail(err, "its patched code cannot be replaced");
}

/* From `first` on. Patches that need each other are in one mapping: see page_runs.h. */
static bool make_edits(struct code_editor *editor, const patch_vector *all, size_t first,
		       uint64_t base, struct error *err)
{
	AUTO(map_free) struct map replaced = { 0 };
	uint64_t size = getpagesize();

	for (size_t end = first; first < all->count; first = end) {
		uint64_t page = (base + all->items[first].vaddr) & -size;
		const struct mapping *mapping = find_ours(editor, page);
		struct edit_list rest = { all->items + first, all->count - first, base };

		while (end < all->count && base + all->items[end].vaddr - page < size)
			end++;
		if (!mapping || (mapping->is_shared && !map_add(&replaced, mapping->start)))
			continue;
		if (mapping->is_shared
			    ? !replace_mapping(editor, mapping, rest, err)
			    : !write_page(editor, (struct range){ page, page + size },
					  (struct edit_list){ rest.items, end - first, base }, err))
			return false;
	}
	return true;
}

static bool has_vaddr(const vaddr_vector *vaddrs, uint64_t vaddr)
{
	vector_each(each, vaddrs) {
		if (*each == vaddr)
			return true;
	}
	return false;
}

/* Each is first struck from the list in the stubs, so that none is lowered twice. */
static void lower_semaphores(const struct code_editor *editor, const struct placed_file *placed,
			     const struct file_stubs *file)
{
	AUTO(vector_free) vaddr_vector wanted = { 0 };
	struct stubs_header header;
	uint64_t vaddr;

	if (!find_ours(editor, placed->stubs.start) || !find_ours(editor, placed->code.start) ||
	    !file_read_at(editor->memory, &header, sizeof(header), (off_t)placed->stubs.start))
		return;
	file_stubs_list_semaphores(file, &wanted);
	for (size_t i = 0; i < MIN(header.semaphore_count, placed->site_count); i++) {
		off_t entry =
			(off_t)(placed->stubs.start + header.semaphores_offset + i * sizeof(vaddr));

		if (file_read_at(editor->memory, &vaddr, sizeof(vaddr), entry) && vaddr &&
		    !has_vaddr(&wanted, vaddr) &&
		    pwrite(editor->memory, &(uint64_t){ 0 }, sizeof(vaddr), entry) == sizeof(vaddr))
			mapped_code_change_semaphore(editor->memory, placed->bias + vaddr, -1);
	}
}

/* A pad is the one place that only the patched code has, so its jump is taken for the thread. */
static bool pass_pads(struct code_editor *editor, const struct placed_file *placed,
		      struct error *err)
{
	vector_each(point, &editor->points) {
		if (!windows_has_pad(placed->copy.edition->windows, point->pc - placed->bias))
			continue;

		uint64_t target = hop_pads_target(editor->memory, point->pc);

		if (range_has(placed->stubs, target) &&
		    !resume_point_move(point, editor->memory, target))
			return fail_errno(err, "thread %d cannot be moved", point->tid);
	}
	return true;
}

bool code_editor_update(struct code_editor *editor, struct placed_file *placed,
			const struct file_stubs *file, struct error *err)
{
	struct stub_copy *copy = &placed->copy;
	const struct stub_edition *edition = copy->edition;

	lower_semaphores(editor, placed, file);
	if (!pass_pads(editor, placed, err) ||
	    !make_edits(editor, &edition->skips, copy->skips, copy->address, err) ||
	    !make_edits(editor, &edition->originals, copy->originals, placed->bias, err))
		return false;
	copy->skips = edition->skips.count;
	copy->originals = edition->originals.count;
	return true;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/original_code.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/map.h"
#include "engine/jump/mapped_code.h"
#include "process/patched_maps.h"
#include "process/proc.h"

/* The pages that stand in for one segment of a file. */
struct patched_file {
	const struct leftovers *leftovers;
	struct borrowed *borrowed;
	uint64_t base; /* where offset 0 would be */
	const struct mapping *original;
	bool may_widen;
};

static uint64_t base_of(const struct mapping *mapping)
{
	return mapping->start - mapping->file_offset;
}

/* Where the file's own mapping cannot be had again, its bytes can. */
static bool write_back(const struct patched_file *file, const struct mapping *pages, int fd)
{
	int memory_fd = file->leftovers->memory_fd;
	size_t page = getpagesize();
	AUTO(free) uint8_t *original = memory_zeroed(page), *patched = memory_zeroed(page);

	if (fd < 0 ||
	    (pages->is_shared && (!file->borrowed || !mapped_code_unshare(file->borrowed, pages))))
		return false;
	for (uint64_t at = 0; at < pages->end - pages->start; at += page) {
		ssize_t size = pread(fd, original, page, (off_t)(pages->file_offset + at));
		off_t address = (off_t)(pages->start + at);

		if (size <= 0 || !file_read_at(memory_fd, patched, size, address) ||
		    (memcmp(original, patched, size) != 0 &&
		     pwrite(memory_fd, original, size, address) != size))
			return false;
	}
	return true;
}

/* Returns the process's descriptor, or -1. */
static int open_by_path(struct borrowed *borrowed, const char *path, int file)
{
	int theirs = borrow_open(borrowed, path);
	AUTO(close) int opened = theirs < 0 ? -1 : borrow_reopen(borrowed, O_PATH);

	return opened >= 0 && file_is_same(opened, file) ? theirs : -1;
}

static int open_in_process(struct borrowed *borrowed, const char *path, int file)
{
	int theirs = open_by_path(borrowed, path, file);

	return theirs >= 0 ? theirs : open_by_path(borrowed, "/proc/self/exe", file);
}

static bool has_copies(pid_t tid, const struct mapping *mapping)
{
	size_t count = (mapping->end - mapping->start) / getpagesize();
	AUTO(free) bool *copies = mapped_code_find_copies(tid, mapping->start, count);

	return memchr(copies, true, count);
}

/* Whether the file can be mapped over both `pages` and `next`, with nothing lost. */
static bool can_take_in(const struct patched_file *file, const struct mapping *pages,
			const struct mapping *next)
{
	if (base_of(next) != file->base || next->is_code != pages->is_code ||
	    next->is_readable != pages->is_readable || next->is_writable || pages->is_writable)
		return false;
	return leftovers_at(&file->leftovers->pages, next->start) ||
	       (file->may_widen && !next->is_shared &&
		patched_maps_is_original(next, file->original->inode) &&
		!has_copies(file->leftovers->tid, next));
}

/*
 * The kernel joins no mappings of a file that was opened twice. So all of the segment is mapped
 * anew, and is one line of the maps as it was before.
 */
static struct mapping widen(const struct patched_file *file, const struct mapping *pages)
{
	const mapping_vector *all = &file->leftovers->mappings;
	const struct mapping *first = pages, *last = pages;
	struct mapping extent = *pages;

	while (first > all->items && first[-1].end == first->start &&
	       can_take_in(file, pages, first - 1))
		first--;
	while (last < vector_last(all) && last[1].start == last->end &&
	       can_take_in(file, pages, last + 1))
		last++;
	extent.start = first->start;
	extent.end = last->end;
	extent.file_offset = first->file_offset;
	return extent;
}

/* `theirs` is the process's descriptor of the file. Gives the lowest address that it has mapped. */
static bool map_file(const struct patched_file *file, const struct mapping *pages, int theirs,
		     uint64_t *start)
{
	struct mapping extent = widen(file, pages);
	int protection = mapped_code_protection(file->leftovers->tid, pages);

	if (mapped_code_replace(file->borrowed, &extent, protection, theirs) != 0)
		return false;
	*start = extent.start;
	return true;
}

/* The last go first, since the patches of a Go program rely on one in its runtime, before them. */
static bool restore_file(const struct patched_file *file)
{
	const struct leftovers *leftovers = file->leftovers;
	struct borrowed *borrowed = file->borrowed;
	AUTO(close) int ours = maps_open(leftovers->tid, file->original);
	int theirs =
		borrowed && ours >= 0 ? open_in_process(borrowed, file->original->path, ours) : -1;
	uint64_t restored_from = UINT64_MAX;
	bool is_restored = true;

	for (size_t i = leftovers->pages.count; i--;) {
		const struct mapping *pages = leftovers->pages.items[i];

		if (base_of(pages) != file->base || pages->start >= restored_from)
			continue;
		is_restored &= (theirs >= 0 && map_file(file, pages, theirs, &restored_from)) ||
			       (borrowed &&
				mapped_code_remap_file(borrowed, &leftovers->mappings, pages)) ||
			       write_back(file, pages, ours);
	}
	return is_restored;
}

/* A memfd's name is the process's word, so it names no file to open. */
bool original_code_restore(const struct leftovers *leftovers, struct borrowed *borrowed,
			   struct error *err)
{
	/* A new mapping would not be locked in memory. */
	bool may_widen = leftovers->pages.count && !proc_status_number(leftovers->tid, "VmLck");
	struct patched_file file = { leftovers, borrowed, .may_widen = may_widen };
	AUTO(map_free) struct map bases = { 0 };
	bool is_restored = true;
	uint64_t run_id;
	ino_t inode;

	vector_each(pages, &leftovers->pages) {
		file.base = base_of(*pages);
		if (!map_add(&bases, file.base) || !patched_maps_is_pages(*pages, &run_id, &inode))
			continue;
		file.original = patched_maps_original(&leftovers->mappings, (*pages)->start, inode);
		if (!file.original)
			is_restored = fail(err, "it no longer maps a patched file");
		else if (!restore_file(&file))
			is_restored =
				fail(err, "the code of %s cannot be restored", file.original->path);
	}
	return is_restored;
}

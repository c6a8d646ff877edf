// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/page_check.h"

#include <fcntl.h>
#include <inttypes.h>

#include "arch/breakpoint.h"
#include "base/file.h"
#include "engine/jump/mapped_code.h"
#include "process/patched_maps.h"

enum page_state {
	PAGE_SAME,
	PAGE_HAS_BREAKPOINT,
	PAGE_DIFFERS,
};

/* `*offset` is the page's in the file, and becomes that of what was found. */
static enum page_state compare_page(int memory_fd, uint64_t address, int file, uint64_t *offset)
{
	size_t page = getpagesize();
	AUTO(free) uint8_t *memory = memory_zeroed(page + MAX_BREAKPOINT_SIZE);
	AUTO(free) uint8_t *original = memory_zeroed(page + MAX_BREAKPOINT_SIZE);
	enum page_state state = PAGE_SAME;
	uint64_t first = *offset;

	if (!file_read_at(memory_fd, memory, page, (off_t)address) ||
	    pread(file, original, page, (off_t)first) <= 0)
		return PAGE_DIFFERS;
	if (memcmp(memory, original, page) == 0)
		return PAGE_SAME;
	for (size_t at = 0; at < page;) {
		size_t breakpoint = arch_breakpoint_size(memory + at, original + at);

		if (breakpoint || memory[at] != original[at]) {
			*offset = first + at;
			if (!breakpoint)
				return PAGE_DIFFERS;
			state = PAGE_HAS_BREAKPOINT;
		}
		at += breakpoint ?: 1;
	}
	return state;
}

static bool check_pages(const struct page_check *check, const struct mapping *place,
			struct error *err)
{
	size_t page = getpagesize(), count = (place->end - place->start) / page;
	AUTO(free) bool *may_differ = mapped_code_find_copies(check->tid, place->start, count);

	for (size_t i = 0; i < count; i++) {
		uint64_t offset = place->file_offset + i * page;
		enum page_state state =
			may_differ[i] ? compare_page(check->memory_fd, place->start + i * page,
						     check->binary->fd, &offset)
				      : PAGE_SAME;

		if (state == PAGE_DIFFERS)
			return fail(err, "its code differs from the file's at offset %#" PRIx64,
				    offset);
		if (state == PAGE_HAS_BREAKPOINT && check->spares_breakpoints)
			return fail(
				err,
				"another tracer has a uprobe or a breakpoint at offset %#" PRIx64
				", which patching that page would turn off",
				offset);
	}
	return true;
}

static bool is_written_back(pid_t pid, const mapping_vector *raw, const struct mapping *pages,
			    ino_t inode)
{
	const struct mapping *original = patched_maps_original(raw, pages->start, inode);

	if (!original || pages->is_shared)
		return false;

	AUTO(close) int file = maps_open(pid, original);
	AUTO(close) int memory = maps_open_memory(pid, O_RDONLY);

	for (uint64_t at = 0; at < pages->end - pages->start; at += getpagesize()) {
		uint64_t offset = pages->file_offset + at;

		if (compare_page(memory, pages->start + at, file, &offset) != PAGE_SAME)
			return false;
	}
	return true;
}

static bool check_unpatched_in(pid_t pid, struct range addresses, struct error *err)
{
	AUTO(maps_free) mapping_vector raw = { 0 };
	uint64_t run_id;
	ino_t inode;

	maps_read_raw(pid, &raw);
	vector_each(mapping, &raw) {
		if (range_has(addresses, mapping->start) &&
		    patched_maps_is_pages(mapping, &run_id, &inode) &&
		    !is_written_back(pid, &raw, mapping, inode))
			return fail(err, "its code is patched already, by another utrace -j");
	}
	return true;
}

bool page_check_unpatched(pid_t pid, struct error *err)
{
	return check_unpatched_in(pid, (struct range){ 0, UINT64_MAX }, err);
}

/* The run may lie in several mappings, as after an earlier trace. They have to be alike. */
static bool check_mappings(const struct page_check *check, struct mapping *place, struct error *err)
{
	const mapping_vector *mappings = check->mappings;
	size_t at = vector_bisect(mappings, it->end <= place->start);

	for (uint64_t address = place->start; address < place->end; at++) {
		const struct mapping *mapping = at < mappings->count ? &mappings->items[at] : NULL;

		if (!mapping || mapping->start > address || !mapping->inode ||
		    mapping->inode != place->inode ||
		    mapping->start - mapping->file_offset != place->start - place->file_offset)
			return fail(err, "its code is not mapped from the file");
		if (mapping->is_patched &&
		    !check_unpatched_in(check->tid, (struct range){ mapping->start, mapping->end },
					err))
			return false;
		if (mapping->is_writable || mapping->is_shared)
			return fail(err, "its code is in a %s mapping",
				    mapping->is_shared ? "shared" : "writable");
		if (address != place->start && mapping->is_readable != place->is_readable)
			return fail(err, "its code is in mappings of different protections");
		place->is_readable = mapping->is_readable;
		address = mapping->end;
	}
	return true;
}

bool page_check_run(const struct page_check *check, struct mapping *place, struct error *err)
{
	return check_mappings(check, place, err) && check_pages(check, place, err);
}

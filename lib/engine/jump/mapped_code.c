// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/mapped_code.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "arch/arch.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/jump/lent_memfd.h"
#include "process/patched_maps.h"

enum {
	ARM64_PROT_BTI = 0x10
};

static bool has_guarded_pages(pid_t tid, uint64_t address)
{
	AUTO(free) char *text = file_read("/proc/%d/smaps", tid);
	bool is_inside = false;

	for (char *rest = text, *line, *dash; (line = strsep(&rest, "\n"));) {
		uint64_t start = strtoull(line, &dash, 16);

		if (*dash == '-')
			is_inside = address >= start && address < strtoull(dash + 1, NULL, 16);
		else if (is_inside && text_starts(line, "VmFlags:"))
			return text_in_list("bt", line);
	}
	return false;
}

int mapped_code_protection(pid_t tid, const struct mapping *mapping)
{
	bool is_guarded = arch_checks_branch_targets() && has_guarded_pages(tid, mapping->start);

	return (mapping->is_readable ? PROT_READ : 0) | (mapping->is_writable ? PROT_WRITE : 0) |
	       (mapping->is_code ? PROT_EXEC : 0) | (is_guarded ? ARM64_PROT_BTI : 0);
}

static int map_over(struct borrowed *borrowed, const struct mapping *like, int protection,
		    int sharing, int fd)
{
	long result = borrow_call(borrowed, SYS_mmap,
				  (uint64_t[6]){ like->start, like->end - like->start, protection,
						 sharing | MAP_FIXED, fd, like->file_offset });

	return result < 0 ? (int)result : 0;
}

int mapped_code_replace(struct borrowed *borrowed, const struct mapping *like, int protection,
			int fd)
{
	return map_over(borrowed, like, protection, MAP_PRIVATE, fd);
}

int mapped_code_share(struct borrowed *borrowed, const struct mapping *like, int protection, int fd)
{
	return map_over(borrowed, like, protection, MAP_SHARED, fd);
}

bool mapped_code_rewrite(struct borrowed *borrowed, const struct mapping *pages,
			 const uint8_t *bytes)
{
	AUTO(free) char *name = patched_maps_memfd_name(pages);
	AUTO(lent_memfd_close) struct lent_memfd memfd = NO_LENT_MEMFD;
	struct error unused;

	return lent_memfd_for_code(borrowed, name, &memfd, &unused) &&
	       lent_memfd_write(&memfd, bytes, pages->end - pages->start, pages->file_offset) &&
	       lent_memfd_seal(&memfd) &&
	       map_over(borrowed, pages, mapped_code_protection(borrow_tid(borrowed), pages),
			pages->is_shared ? MAP_SHARED : MAP_PRIVATE, memfd.theirs) == 0;
}

bool mapped_code_unshare(struct borrowed *borrowed, const struct mapping *pages)
{
	size_t size = pages->end - pages->start;
	AUTO(free) uint8_t *bytes = memory_resize(NULL, size, 1);
	struct mapping unshared = *pages;

	unshared.is_shared = false;
	return file_read_at(borrow_memory(borrowed), bytes, size, (off_t)pages->start) &&
	       mapped_code_rewrite(borrowed, &unshared, bytes);
}

void mapped_code_unshare_all(pid_t tid, long options)
{
	AUTO(maps_free) mapping_vector raw = { 0 };
	AUTO(borrow_end) struct borrowed *borrowed = NULL;
	struct error unused;
	uint64_t run_id;
	ino_t inode;

	maps_read_raw(tid, &raw);
	vector_each(pages, &raw) {
		if (pages->is_shared && patched_maps_is_pages(pages, &run_id, &inode) &&
		    (borrowed || borrow_begin(tid, options, &borrowed, &unused)))
			mapped_code_unshare(borrowed, pages);
	}
}

bool *mapped_code_find_copies(pid_t tid, uint64_t address, size_t count)
{
	AUTO(free) char *path = string_format("/proc/%d/pagemap", tid);
	AUTO(close) int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(free) uint64_t *entries = memory_zeroed(count * sizeof(*entries));
	bool *copies = memory_zeroed(count * sizeof(*copies));
	bool has_entries = file_read_at(pagemap, entries, count * sizeof(*entries),
					(off_t)(address / getpagesize() * sizeof(*entries)));

	for (size_t i = 0; i < count; i++) {
		bool is_present_or_swapped = entries[i] >> 62, is_files = entries[i] >> 61 & 1;

		copies[i] = !has_entries || (is_present_or_swapped && !is_files);
	}
	return copies;
}

/* The nearest below `pages` whose first page is the file's own, and so can be read from it again.
 */
static const struct mapping *find_seed(pid_t tid, const mapping_vector *raw,
				       const struct mapping *pages)
{
	uint64_t run_id;
	ino_t inode;

	if (!patched_maps_is_pages(pages, &run_id, &inode))
		return NULL;
	for (size_t at = vector_bisect(raw, it->start < pages->start); at--;) {
		const struct mapping *seed = &raw->items[at];

		if (!patched_maps_is_original(seed, inode) || seed->is_shared ||
		    seed->is_writable || seed->file_offset >= pages->file_offset)
			continue;

		AUTO(free) bool *is_copy = mapped_code_find_copies(tid, seed->start, 1);

		if (!*is_copy)
			return seed;
	}
	return NULL;
}

/*
 * The page of a uprobe in `from` is dropped first. Linux up to 6.15 would leak the one that it
 * plants at the destination.
 */
static bool move_over(struct borrowed *borrowed, uint64_t from, const struct mapping *pages)
{
	uint64_t size = pages->end - pages->start;
	int protection = mapped_code_protection(borrow_tid(borrowed), pages);

	borrow_call(borrowed, SYS_madvise, (uint64_t[6]){ from, size, MADV_DONTNEED });
	return borrow_call(borrowed, SYS_mprotect, (uint64_t[6]){ from, size, protection }) == 0 &&
	       borrow_call(borrowed, SYS_mremap,
			   (uint64_t[6]){ from, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
					  pages->start }) >= 0;
}

/* One page of the file is mapped a second time, and that mapping is grown to the wanted offsets. */
bool mapped_code_remap_file(struct borrowed *borrowed, const mapping_vector *raw,
			    const struct mapping *pages)
{
	const struct mapping *seed = find_seed(borrow_tid(borrowed), raw, pages);
	uint64_t page = getpagesize();
	long twin = seed ? borrow_call(borrowed, SYS_mremap,
				       (uint64_t[6]){ seed->start, page, page,
						      MREMAP_MAYMOVE | MREMAP_DONTUNMAP })
			 : -1;

	if (twin < 0)
		return false;

	uint64_t lead = pages->file_offset - seed->file_offset;
	uint64_t size = lead + (pages->end - pages->start);
	long grown = borrow_call(borrowed, SYS_mremap,
				 (uint64_t[6]){ twin, page, size, MREMAP_MAYMOVE });
	bool is_moved = grown >= 0 && move_over(borrowed, grown + lead, pages);

	borrow_call(borrowed, SYS_munmap,
		    grown < 0 ? (uint64_t[6]){ twin, page }
			      : (uint64_t[6]){ grown, is_moved ? lead : size });
	return is_moved;
}

bool mapped_code_change_semaphore(int memory_fd, uint64_t address, int change)
{
	uint16_t count;

	if (!file_read_at(memory_fd, &count, sizeof(count), (off_t)address) ||
	    __builtin_add_overflow(count, change, &count))
		return false;
	return pwrite(memory_fd, &count, sizeof(count), (off_t)address) == sizeof(count);
}

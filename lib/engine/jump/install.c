// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Patched pages are a copy of the file's, in a memfd, so another tracer's uprobes in them are gone
 * from this process, and the kernel plants no new ones there. A debugger can attach to a live
 * process, and its breakpoint in the middle of a jump would be fatal. So there the pages are in a
 * shared mapping, which the kernel lets no debugger write to.
 */
#include "engine/jump/install.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/unaligned.h"
#include "engine/jump/lent_memfd.h"
#include "engine/jump/mapped_code.h"
#include "engine/jump/page_check.h"
#include "engine/jump/page_runs.h"
#include "process/patched_maps.h"

enum {
	/* Of one file. Fewer take less time to map, and more leave more pages to other tracers. */
	LIVE_RUNS = 12,
	COPY_SIZE = 64 << 10,
};

void installation_free(struct installation *installation)
{
	buffer_free(&installation->stubs);
	vector_free(&installation->patches);
	vector_free(&installation->displaced);
	vector_free(&installation->runs);
}

static bool fail_call(struct error *err, long result, const char *what)
{
	errno = (int)-result;
	return fail_errno(err, "%s", what);
}

/* Past the end of the file a page has zeros. */
static bool read_pages(const struct binary *binary, uint8_t *bytes, size_t size, uint64_t offset)
{
	size_t present = MIN(size, binary->size - offset);

	memset(bytes + present, 0, size - present);
	return file_read_at(binary->fd, bytes, present, (off_t)offset);
}

/* Some stacked file systems number a file in one way in the maps and in another for stat. */
static ino_t inode_at(const mapping_vector *mappings, uint64_t address)
{
	const struct mapping *mapping = maps_find(mappings, address);

	return mapping ? mapping->inode : 0;
}

static bool find_runs(struct borrowed *borrowed, const struct installation *installation,
		      replaced_run_vector *out, struct error *err)
{
	const struct binary *binary = installation->binary;
	AUTO(maps_free) mapping_vector fresh = { 0 };
	const mapping_vector *mappings = installation->mappings ?: &fresh;
	AUTO(vector_free) page_run_vector runs = { 0 };
	pid_t tid = borrow_tid(borrowed);
	struct page_check check = { tid, borrow_memory(borrowed), binary, mappings,
				    .spares_breakpoints = installation->is_live };

	if (!page_runs_find(binary, &installation->patches, installation->is_live ? LIVE_RUNS : 1,
			    &runs))
		return fail(err, "a patch lies outside its code");
	if (!installation->mappings)
		maps_read(tid, &fresh);
	vector_each(run, &runs) {
		struct mapping place = {
			.start = installation->bias + run->vaddrs.start,
			.end = installation->bias + run->vaddrs.end,
			.file_offset = run->file_offset,
			.inode = inode_at(mappings, installation->bias + run->vaddrs.start),
			.is_code = true,
		};

		if (!page_check_run(&check, &place, err))
			return false;
		vector_push(out, { place, mapped_code_protection(tid, &place) });
	}
	return true;
}

static bool map_stubs(struct borrowed *borrowed, const struct installation *installation,
		      uint64_t inode, struct error *err)
{
	AUTO(free) char *name = patched_maps_stubs_name(installation->run_id);
	AUTO(lent_memfd_close) struct lent_memfd memfd = NO_LENT_MEMFD;
	const struct buffer *stubs = &installation->stubs;
	const uint32_t none_raised = 0;

	if (!lent_memfd_for_code(borrowed, name, &memfd, err))
		return false;
	if (!lent_memfd_write(&memfd, stubs->bytes, stubs->length, 0) ||
	    !lent_memfd_write(&memfd, &none_raised, sizeof(none_raised),
			      offsetof(struct stubs_header, semaphore_count)) ||
	    !lent_memfd_write(&memfd, &inode, sizeof(inode),
			      offsetof(struct stubs_header, inode)) ||
	    !lent_memfd_seal(&memfd))
		return fail_errno(err, "its stubs cannot be written");

	long address = borrow_call(
		borrowed, SYS_mmap,
		(uint64_t[6]){ installation->stubs_address, stubs->length, PROT_READ | PROT_EXEC,
			       MAP_PRIVATE | MAP_FIXED_NOREPLACE, memfd.theirs });

	if (address == -EACCES || address == -EPERM)
		return fail_call(err, address, "a security policy forbids executable memfds");
	return address >= 0 || fail_call(err, address, "its stubs cannot be mapped");
}

static void apply_patches(const patch_vector *patches, struct range vaddrs, uint8_t *bytes)
{
	for (size_t i = vector_bisect(patches, it->vaddr + it->size <= vaddrs.start);
	     i < patches->count && patches->items[i].vaddr < vaddrs.end; i++) {
		const struct patch *patch = &patches->items[i];
		uint64_t start = MAX(patch->vaddr, vaddrs.start);

		memcpy(bytes + (start - vaddrs.start), patch->bytes + (start - patch->vaddr),
		       MIN(patch->vaddr + patch->size, vaddrs.end) - start);
	}
}

static bool write_run(const struct lent_memfd *memfd, const struct installation *installation,
		      const struct mapping *place)
{
	AUTO(free)
	uint8_t *bytes = memory_resize(NULL, MIN(COPY_SIZE, place->end - place->start), 1);

	for (uint64_t address = place->start; address < place->end; address += COPY_SIZE) {
		size_t size = MIN(COPY_SIZE, place->end - address);
		uint64_t offset = address - place->start + place->file_offset;
		uint64_t vaddr = address - installation->bias;

		if (!read_pages(installation->binary, bytes, size, offset))
			return false;
		apply_patches(&installation->patches, (struct range){ vaddr, vaddr + size }, bytes);
		if (!lent_memfd_write(memfd, bytes, size, offset))
			return false;
	}
	return true;
}

/* The pages below `end` stay those of the memfd `fd`, but hold the file's code again. */
static void unpatch(struct borrowed *borrowed, const struct installation *installation, int fd,
		    uint64_t end)
{
	uint8_t original[MAX_PATCH_SIZE];

	vector_each(run, &installation->runs) {
		if (installation->is_live && run->place.start < end)
			mapped_code_replace(borrowed, &run->place, run->protection, fd);
	}
	vector_each(patch, &installation->patches) {
		uint64_t address = installation->bias + patch->vaddr;

		if (address < end &&
		    read_pages(installation->binary, original, patch->size,
			       binary_file_offset(installation->binary, patch->vaddr)))
			(void)!pwrite(borrow_memory(borrowed), original, patch->size,
				      (off_t)address);
	}
}

static bool map_pages(struct borrowed *borrowed, const struct installation *installation,
		      const replaced_run_vector *runs, struct error *err)
{
	AUTO(free)
	char *name = patched_maps_pages_name(installation->run_id, runs->items->place.inode,
					     installation->binary->path);
	AUTO(lent_memfd_close) struct lent_memfd memfd = NO_LENT_MEMFD;

	if (!lent_memfd_for_code(borrowed, name, &memfd, err))
		return false;
	vector_each(run, runs) {
		if (!write_run(&memfd, installation, &run->place))
			return fail_errno(err, "its code cannot be copied");
	}
	if (!lent_memfd_seal(&memfd))
		return fail_errno(err, "the copy of its code cannot be sealed");
	vector_each(run, runs) {
		int result = (installation->is_live ? mapped_code_share : mapped_code_replace)(
			borrowed, &run->place, run->protection, memfd.theirs);

		if (result < 0) {
			unpatch(borrowed, installation, memfd.theirs, run->place.start);
			return fail_call(err, result, "its patched code cannot be mapped");
		}
	}
	return true;
}

/* The header counts those that are up, whenever utrace may die. */
static void raise_semaphores(int memory_fd, const struct installation *installation)
{
	struct stubs_header header;

	memcpy(&header, installation->stubs.bytes, sizeof(header));
	for (uint32_t count = 1; count <= header.semaphore_count; count++) {
		uint64_t vaddr = read_u64(installation->stubs.bytes + header.semaphores_offset +
					  (count - 1) * sizeof(vaddr));

		mapped_code_change_semaphore(memory_fd, installation->bias + vaddr, 1);
		(void)!pwrite(memory_fd, &count, sizeof(count),
			      (off_t)(installation->stubs_address +
				      offsetof(struct stubs_header, semaphore_count)));
	}
}

bool install_stubs(struct borrowed *borrowed, struct installation *installation, struct error *err)
{
	replaced_run_vector *runs = &installation->runs;
	bool has_stubs =
		find_runs(borrowed, installation, runs, err) &&
		map_stubs(borrowed, installation, runs->count ? runs->items->place.inode : 0, err);

	borrow_close(borrowed);
	return has_stubs;
}

bool install_pages(struct borrowed *borrowed, const struct installation *installation,
		   struct error *err)
{
	const replaced_run_vector *runs = &installation->runs;
	bool is_patched = !runs->count || map_pages(borrowed, installation, runs, err);

	borrow_close(borrowed);
	if (is_patched)
		raise_semaphores(borrow_memory(borrowed), installation);
	return is_patched;
}

bool install_patches(struct borrowed *borrowed, struct installation *installation,
		     struct error *err)
{
	if (!install_stubs(borrowed, installation, err))
		return false;
	if (install_pages(borrowed, installation, err))
		return true;
	install_unmap(borrowed, installation->stubs_address, installation->stubs.length);
	return false;
}

static bool map_data(struct borrowed *borrowed, const char *name, int sharing, size_t size,
		     uint64_t *address, int *fd, struct error *err)
{
	AUTO(lent_memfd_close) struct lent_memfd memfd = NO_LENT_MEMFD;

	if (!lent_memfd_for_data(borrowed, name, size, &memfd, err))
		return false;

	long result =
		borrow_call(borrowed, SYS_mmap,
			    (uint64_t[6]){ *address, size, PROT_READ | PROT_WRITE,
					   sharing | (*address ? MAP_FIXED : 0), memfd.theirs });

	if (result < 0)
		return fail_call(err, result, "the process has no memory to spare");
	*address = result;
	*fd = take_fd(&memfd.ours);
	return true;
}

bool install_shared(struct borrowed *borrowed, size_t size, uint64_t *address, int *fd,
		    struct error *err)
{
	bool is_mapped = map_data(borrowed, PATCHED_MAPS_RING, MAP_SHARED, size, address, fd, err);

	borrow_close(borrowed);
	return is_mapped;
}

/* It is a memfd's for the sake of its name, by which it is found if utrace dies. */
bool install_private(struct borrowed *borrowed, size_t size, uint64_t *address, struct error *err)
{
	AUTO(close) int fd = -1;

	*address = 0;

	bool is_mapped =
		map_data(borrowed, PATCHED_MAPS_STATE, MAP_PRIVATE, size, address, &fd, err);

	borrow_close(borrowed);
	return is_mapped;
}

void install_unmap(struct borrowed *borrowed, uint64_t address, size_t size)
{
	borrow_call(borrowed, SYS_munmap, (uint64_t[6]){ address, size });
}

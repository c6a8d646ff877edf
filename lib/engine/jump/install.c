// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The process makes each memfd, and utrace fills and seals it through /proc. Patched pages are a
 * copy of the file's, so another tracer's uprobes in them are gone from this process, and the
 * kernel plants no new ones there.
 */
#include "engine/jump/install.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include "arch/breakpoint.h"
#include "base/file.h"
#include "base/unaligned.h"
#include "engine/jump/mapped_code.h"
#include "engine/jump/page_runs.h"
#include "process/patched_maps.h"

enum {
	/* From Linux 6.3. */
	MEMFD_NOT_EXECUTABLE = 0x8,
	MEMFD_EXECUTABLE = 0x10,
	SIZE_SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL,
	COPY_SIZE = 256 << 10,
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

/* Breakpoints aside. */
static bool page_is_files(const struct binary *binary, int memory_fd, uint64_t address,
			  uint64_t offset)
{
	size_t page = getpagesize();
	AUTO(free) uint8_t *memory = memory_zeroed(page + MAX_BREAKPOINT_SIZE);
	AUTO(free) uint8_t *original = memory_zeroed(page + MAX_BREAKPOINT_SIZE);

	if (!file_read_at(memory_fd, memory, page, (off_t)address) ||
	    !read_pages(binary, original, page, offset))
		return false;
	for (size_t at = 0; at < page;) {
		size_t breakpoint = arch_breakpoint_size(memory + at, original + at);

		if (!breakpoint && memory[at] != original[at])
			return false;
		at += breakpoint ?: 1;
	}
	return true;
}

/* Only a page that the process has a copy of can differ, and pagemap says which those are. */
static bool may_be_copy(uint64_t pagemap_entry)
{
	bool is_present_or_swapped = pagemap_entry >> 62, is_files = pagemap_entry >> 61 & 1;

	return is_present_or_swapped && !is_files;
}

static bool check_pages(struct borrowed *borrowed, const struct binary *binary,
			const struct mapping *place, struct error *err)
{
	size_t page = getpagesize(), count = (place->end - place->start) / page;
	AUTO(free) char *path = string_format("/proc/%d/pagemap", borrow_tid(borrowed));
	AUTO(close) int pagemap = open(path, O_RDONLY | O_CLOEXEC);
	AUTO(free) uint64_t *entries = memory_resize(NULL, count, sizeof(*entries));
	bool has_entries = file_read_at(pagemap, entries, count * sizeof(*entries),
					(off_t)(place->start / page * sizeof(*entries)));

	for (size_t i = 0; i < count; i++) {
		uint64_t offset = place->file_offset + i * page;

		if ((!has_entries || may_be_copy(entries[i])) &&
		    !page_is_files(binary, borrow_memory(borrowed), place->start + i * page,
				   offset))
			return fail(err, "its code differs from the file's at offset %#" PRIx64,
				    offset);
	}
	return true;
}

/* The run may lie in several mappings, as after an earlier trace. They have to be alike. */
static bool check_mappings(const mapping_vector *mappings, ino_t inode, struct mapping *place,
			   struct error *err)
{
	size_t at = vector_bisect(mappings, it->end <= place->start);

	for (uint64_t address = place->start; address < place->end; at++) {
		const struct mapping *mapping = at < mappings->count ? &mappings->items[at] : NULL;

		if (!mapping || mapping->start > address || mapping->inode != inode ||
		    mapping->start - mapping->file_offset != place->start - place->file_offset)
			return fail(err, "its code is not mapped from the file");
		if (mapping->is_patched)
			return fail(err, "its code is patched already");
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
	AUTO(maps_free) mapping_vector mappings = { 0 };
	AUTO(vector_free) page_run_vector runs = { 0 };
	pid_t tid = borrow_tid(borrowed);

	if (!page_runs_find(binary, &installation->patches, &runs))
		return fail(err, "a patch lies outside its code");
	maps_read(tid, &mappings);
	vector_each(run, &runs) {
		struct mapping place = {
			.start = installation->bias + run->vaddrs.start,
			.end = installation->bias + run->vaddrs.end,
			.file_offset = run->file_offset,
			.inode = inode_at(&mappings, installation->bias + run->vaddrs.start),
			.is_code = true,
		};

		if (!check_mappings(&mappings, place.inode ?: binary->inode, &place, err) ||
		    !check_pages(borrowed, binary, &place, err))
			return false;
		vector_push(out, { place, mapped_code_protection(tid, &place) });
	}
	return true;
}

/* Asked first, since the kernel logs an error for each attempt. */
static bool forbids_executable_memfds(void)
{
	AUTO(free) char *setting = file_read("/proc/sys/vm/memfd_noexec");

	return setting && setting[0] == '2';
}

/* Gives the process's descriptor, which is lent, and utrace's. */
static bool make_memfd(struct borrowed *borrowed, const char *name, unsigned kind, int *theirs,
		       int *ours, struct error *err)
{
	*theirs = kind == MEMFD_EXECUTABLE && forbids_executable_memfds()
			  ? -EACCES
			  : borrow_memfd(borrowed, name, MFD_ALLOW_SEALING | kind);
	if (*theirs == -EACCES && kind == MEMFD_EXECUTABLE)
		return fail_call(err, *theirs, "executable memfds are forbidden (vm.memfd_noexec)");
	if (*theirs == -EINVAL)
		*theirs = borrow_memfd(borrowed, name, MFD_ALLOW_SEALING);
	if (*theirs < 0)
		return fail_call(err, *theirs, "the process cannot make a memfd");
	*ours = borrow_reopen(borrowed, O_RDWR);
	if (*ours < 0)
		return fail_errno(err, "a memfd of the process cannot be opened");
	/* Another thread may have closed it, and opened a file of its own under that number. */
	if (lseek(*ours, 0, SEEK_END) != 0 || fcntl(*ours, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
		return fail(err, "the process has closed a memfd that was made for it");
	return true;
}

static bool write_all(int fd, const void *bytes, size_t size, uint64_t offset)
{
	for (ssize_t done; size; size -= done, offset += done) {
		done = pwrite(fd, bytes, size, (off_t)offset);
		if (done <= 0)
			return false;
		bytes = (const char *)bytes + done;
	}
	return true;
}

static bool seal_code(int fd)
{
	return fcntl(fd, F_ADD_SEALS, SIZE_SEALS | F_SEAL_WRITE) == 0;
}

static bool map_stubs(struct borrowed *borrowed, const struct installation *installation,
		      uint64_t inode, struct error *err)
{
	AUTO(free) char *name = patched_maps_stubs_name(installation->run_id);
	AUTO(close) int ours = -1;
	const struct buffer *stubs = &installation->stubs;
	const uint32_t none_raised = 0;
	int theirs;

	if (!make_memfd(borrowed, name, MEMFD_EXECUTABLE, &theirs, &ours, err))
		return false;
	if (!write_all(ours, stubs->bytes, stubs->length, 0) ||
	    !write_all(ours, &none_raised, sizeof(none_raised),
		       offsetof(struct stubs_header, semaphore_count)) ||
	    !write_all(ours, &inode, sizeof(inode), offsetof(struct stubs_header, inode)) ||
	    !seal_code(ours))
		return fail_errno(err, "its stubs cannot be written");

	long address = borrow_call(borrowed, SYS_mmap,
				   (uint64_t[6]){ installation->stubs_address, stubs->length,
						  PROT_READ | PROT_EXEC,
						  MAP_PRIVATE | MAP_FIXED_NOREPLACE, theirs });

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

static bool write_run(int fd, const struct installation *installation, const struct mapping *place)
{
	AUTO(free) uint8_t *bytes = memory_resize(NULL, COPY_SIZE, 1);

	for (uint64_t address = place->start; address < place->end; address += COPY_SIZE) {
		size_t size = MIN(COPY_SIZE, place->end - address);
		uint64_t offset = address - place->start + place->file_offset;
		uint64_t vaddr = address - installation->bias;

		if (!read_pages(installation->binary, bytes, size, offset))
			return false;
		apply_patches(&installation->patches, (struct range){ vaddr, vaddr + size }, bytes);
		if (!write_all(fd, bytes, size, offset))
			return false;
	}
	return true;
}

/* The pages stay the memfd's, but hold the file's code again. */
static void unpatch(struct borrowed *borrowed, const struct installation *installation,
		    uint64_t end)
{
	uint8_t original[MAX_PATCH_SIZE];

	vector_each(patch, &installation->patches) {
		uint64_t address = installation->bias + patch->vaddr;

		if (address < end &&
		    read_pages(installation->binary, original, patch->size,
			       binary_file_offset(installation->binary, patch->vaddr)))
			write_all(borrow_memory(borrowed), original, patch->size, address);
	}
}

static bool map_pages(struct borrowed *borrowed, const struct installation *installation,
		      const replaced_run_vector *runs, struct error *err)
{
	AUTO(free)
	char *name = patched_maps_pages_name(installation->run_id, runs->items->place.inode,
					     installation->binary->path);
	AUTO(close) int ours = -1;
	int theirs;

	if (!make_memfd(borrowed, name, MEMFD_EXECUTABLE, &theirs, &ours, err))
		return false;
	vector_each(run, runs) {
		if (!write_run(ours, installation, &run->place))
			return fail_errno(err, "its code cannot be copied");
	}
	if (!seal_code(ours))
		return fail_errno(err, "the copy of its code cannot be sealed");
	vector_each(run, runs) {
		int result = mapped_code_replace(borrowed, &run->place, run->protection, theirs);

		if (result < 0) {
			unpatch(borrowed, installation, run->place.start);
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
		write_all(memory_fd, &count, sizeof(count),
			  installation->stubs_address +
				  offsetof(struct stubs_header, semaphore_count));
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

static bool map_shared(struct borrowed *borrowed, size_t size, uint64_t *address, int *fd,
		       struct error *err)
{
	AUTO(close) int ours = -1;
	int theirs;

	if (!make_memfd(borrowed, "utrace-ring", MEMFD_NOT_EXECUTABLE, &theirs, &ours, err))
		return false;
	if (ftruncate(ours, (off_t)size) != 0 || fcntl(ours, F_ADD_SEALS, SIZE_SEALS) != 0)
		return fail_errno(err, "shared memory cannot be made");

	long result = borrow_call(borrowed, SYS_mmap,
				  (uint64_t[6]){ *address, size, PROT_READ | PROT_WRITE,
						 MAP_SHARED | (*address ? MAP_FIXED : 0), theirs });

	if (result < 0)
		return fail_call(err, result, "shared memory cannot be mapped");
	*address = result;
	*fd = take_fd(&ours);
	return true;
}

bool install_shared(struct borrowed *borrowed, size_t size, uint64_t *address, int *fd,
		    struct error *err)
{
	bool is_mapped = map_shared(borrowed, size, address, fd, err);

	borrow_close(borrowed);
	return is_mapped;
}

bool install_private(struct borrowed *borrowed, size_t size, uint64_t *address, struct error *err)
{
	long result = borrow_call(
		borrowed, SYS_mmap,
		(uint64_t[6]){ 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1 });

	if (result < 0)
		return fail_call(err, result, "the process has no memory to spare");
	*address = result;
	return true;
}

void install_unmap(struct borrowed *borrowed, uint64_t address, size_t size)
{
	borrow_call(borrowed, SYS_munmap, (uint64_t[6]){ address, size });
}

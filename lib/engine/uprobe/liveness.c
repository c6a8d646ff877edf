// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/uprobe/liveness.h"

#include <fcntl.h>
#include <sys/param.h>

#include "arch/breakpoint.h"
#include "base/file.h"
#include "process/patched_maps.h"

enum {
	AFTER_SITE = 16, /* the longest instruction fits */
	BEFORE_SITE = 32 /* as far as an entry probe is compared back to its function's start */
};

/* One place at which the process has loaded a file. */
struct image {
	const struct binary *binary;
	uint64_t bias;
	bool is_certain; /* some code is mapped from the file; otherwise it may be mapped as data */
};

struct address_space {
	struct liveness_check *check;
	mapping_vector mappings;
	mapping_vector raw_mappings; /* once they are needed */
	VECTOR(struct image) images;
	struct map probed; /* the binaries in which a breakpoint has been seen */
	int memory_fd;
};

/* The code around a site, in the process and in the file. */
struct window {
	uint8_t memory[BEFORE_SITE + AFTER_SITE + MAX_BREAKPOINT_SIZE];
	uint8_t original[BEFORE_SITE + AFTER_SITE + MAX_BREAKPOINT_SIZE];
	size_t site_at;
	size_t size;
};

static void add_image(struct address_space *space, struct image image)
{
	vector_each(known, &space->images) {
		if (known->binary == image.binary && known->bias == image.bias)
			return;
	}
	vector_push(&space->images, image);
}

static void find_images(struct address_space *space, const struct binary *binary)
{
	const struct segment *first = binary->segments.items;
	size_t before = space->images.count;
	struct loaded loaded;

	vector_each(mapping, &space->mappings) {
		if (mapping->is_code && mapping->inode == binary->inode &&
		    mapped_files_open_mapping(space->check->files, space->check->pid, mapping,
					      &loaded) &&
		    loaded.binary == binary)
			add_image(space, (struct image){ binary, loaded.bias, true });
	}
	if (space->images.count > before)
		return;
	/* All of its code may have been replaced. Its headers then say where that was. */
	vector_each(mapping, &space->mappings) {
		uint64_t bias = mapping->start + first->file_offset - first->vaddrs.start;

		if (mapping->inode == binary->inode && !mapping->file_offset)
			add_image(space, (struct image){ binary, bias, false });
	}
}

/* A hook on the function's first instruction would lead past a probe that has slid further in. */
static size_t distance_from_entry(const struct site *site)
{
	vector_each(action, &site->actions) {
		if (action->kind == ACTION_ENTER && !action->entry.traced->is_import &&
		    site->vaddr - action->entry.traced->vaddrs.start <= BEFORE_SITE)
			return site->vaddr - action->entry.traced->vaddrs.start;
	}
	return 0;
}

static bool read_window(struct address_space *space, const struct site *site, uint64_t address,
			struct window *out)
{
	const struct segment *segment = binary_segment_at(site->binary, site->vaddr);

	*out = (struct window){ .site_at = distance_from_entry(site) };
	out->size = out->site_at + MIN(AFTER_SITE, segment->vaddrs.end - site->vaddr);
	if (space->memory_fd < 0)
		space->memory_fd = maps_open_memory(
			space->check->pid, space->check->removes_copied ? O_RDWR : O_RDONLY);
	return binary_read(site->binary, site->vaddr - out->site_at, out->original, out->size) &&
	       file_read_at(space->memory_fd, out->memory, out->size,
			    (off_t)(address - out->site_at));
}

static size_t breakpoint_at(const struct window *window, size_t at)
{
	return arch_breakpoint_size(window->memory + at, window->original + at);
}

/* Breakpoints aside. */
static bool is_same_up_to(const struct window *window, size_t end)
{
	for (size_t at = 0; at < end; at += breakpoint_at(window, at) ?: 1) {
		if (window->memory[at] != window->original[at] && !breakpoint_at(window, at))
			return false;
	}
	return true;
}

static enum liveness judge_copy(struct address_space *space, const struct site *site,
				const struct image *image)
{
	uint64_t address = image->bias + site->vaddr;
	struct window window;

	if (!read_window(space, site, address, &window) || !is_same_up_to(&window, window.size))
		return image->is_certain ? SITE_COPIED : SITE_LIVE;

	size_t size = breakpoint_at(&window, window.site_at);

	/* If this fails, as it does in a shared mapping, nothing else can be done. */
	if (size && space->check->removes_copied)
		(void)!pwrite(space->memory_fd, window.original + window.site_at, size,
			      (off_t)address);
	return SITE_COPIED;
}

static enum liveness judge_code(struct address_space *space, const struct site *site,
				uint64_t address, const struct mapping *mapping)
{
	struct instruction instruction;
	struct window window;

	bool seeks_probe = space->check->expects_probes && site->is_sealed && !site->is_refused &&
			   !site_is_auxiliary(site) &&
			   !map_get(&space->probed, (uintptr_t)site->binary);

	if ((!space->check->reads_code && !mapping->is_writable && !seeks_probe) ||
	    !read_window(space, site, address, &window) ||
	    !arch_decode(window.original + window.site_at, window.size - window.site_at,
			 site->vaddr, &instruction))
		return SITE_LIVE;

	bool has_breakpoint = breakpoint_at(&window, window.site_at);

	if (has_breakpoint)
		map_add(&space->probed, (uintptr_t)site->binary);
	/* A probe that went in before the page was made writable goes on working. */
	if (mapping->is_writable && !(has_breakpoint && site->is_sealed))
		return SITE_WRITABLE;
	if (has_breakpoint && !site->is_sealed && space->check->has_debugger)
		return SITE_PATCHED;
	if (!is_same_up_to(&window, window.site_at + instruction.length))
		return SITE_PATCHED;
	return seeks_probe && !has_breakpoint ? SITE_ERASED : SITE_LIVE;
}

/* One probe may be off for many reasons, and these have their own messages. */
static void keep_wholly_erased(const struct address_space *space, site_vector *erased)
{
	size_t kept = 0;

	vector_each(site, erased) {
		if (!map_get(&space->probed, (uintptr_t)(*site)->binary))
			erased->items[kept++] = *site;
	}
	erased->count = kept;
}

static bool is_jump_copy(struct address_space *space, uint64_t address)
{
	const mapping_vector *raw = &space->raw_mappings;
	uint64_t run_id;
	ino_t inode;

	if (!raw->count)
		maps_read_raw(space->check->pid, &space->raw_mappings);

	const struct mapping *mapping = maps_find(raw, address);

	return mapping && patched_maps_is_pages(mapping, &run_id, &inode);
}

static enum liveness judge(struct address_space *space, const struct site *site,
			   const struct image *image)
{
	uint64_t address = image->bias + site->vaddr;
	const struct mapping *mapping = maps_find(&space->mappings, address);

	if (!mapping || !mapping->is_code)
		return SITE_LIVE;
	if (mapping->inode != site->binary->inode ||
	    address - mapping->start + mapping->file_offset !=
		    binary_file_offset(site->binary, site->vaddr))
		return judge_copy(space, site, image);
	if (mapping->is_patched && is_jump_copy(space, address))
		return SITE_JUMP_COPY;
	return mapping->is_shared ? SITE_SHARED : judge_code(space, site, address, mapping);
}

void liveness_check(struct liveness_check *check, const struct site *const *sites, size_t count)
{
	struct address_space space = { .check = check, .memory_fd = -1 };
	AUTO(map_free) struct map looked_for = { 0 };

	maps_read_all(check->pid, &space.mappings);
	for (size_t i = 0; i < count && space.mappings.count; i++) {
		const struct binary *binary = sites[i]->binary;

		if ((sites[i]->is_refused && !sites[i]->is_sealed) || binary->fd < 0)
			continue;
		if (map_add(&looked_for, (uintptr_t)binary))
			find_images(&space, binary);
		vector_each(image, &space.images) {
			enum liveness liveness = image->binary == binary
							 ? judge(&space, sites[i], image)
							 : SITE_LIVE;

			if (liveness != SITE_LIVE)
				vector_push(&check->dead[liveness], sites[i]);
		}
	}
	keep_wholly_erased(&space, &check->dead[SITE_ERASED]);
	map_free(&space.probed);
	close_by_scope(&space.memory_fd);
	vector_free(&space.images);
	maps_free(&space.mappings);
	maps_free(&space.raw_mappings);
}

void liveness_check_free(struct liveness_check *check)
{
	for (int i = 0; i < LIVENESS_KINDS; i++)
		vector_free(&check->dead[i]);
}

const char *liveness_describe(enum liveness liveness)
{
	static const char *const texts[] = {
		[SITE_COPIED] = "is a copy that is not mapped from the file, as for huge pages",
		[SITE_PATCHED] = "differs from the file's, as at a debugger's breakpoint or a hook",
		[SITE_WRITABLE] = "is in a writable mapping, where the kernel plants no probe",
		[SITE_SHARED] = "is in a shared mapping, where the kernel plants no probe",
		[SITE_JUMP_COPY] =
			"is a copy that utrace -j has made, where the kernel plants no probe",
		[SITE_ERASED] =
			"has lost its probes, as when the file is truncated and written again",
	};

	return texts[liveness];
}

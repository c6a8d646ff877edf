// SPDX-License-Identifier: GPL-2.0-or-later
#include "engine/jump/file_set.h"

#include <sys/stat.h>

#include "engine/jump/go_sites.h"

struct file_stubs *file_set_get(struct jump_engine *jump, struct binary *binary)
{
	struct file_stubs *file = map_get(&jump->files, (uintptr_t)binary);

	if (!file) {
		file = NEW(struct file_stubs);
		file->binary = binary;
		file->is_live = jump_is_attached(jump);
		map_put(&jump->files, (uintptr_t)binary, file);
	}
	return file;
}

static void refuse_by_reason(struct jump_engine *jump, const struct file_stubs *file)
{
	AUTO(map_free) struct map told = { 0 };

	for (size_t first = 0; first < file->hits.count; first++) {
		AUTO(vector_free) site_vector sites = { 0 };
		const char *reason = file->requests.items[first].refusal;

		if (!reason || !map_add(&told, (uintptr_t)reason))
			continue;
		for (size_t i = first; i < file->hits.count; i++) {
			if (file->requests.items[i].refusal == reason && file->hits.items[i].site)
				vector_push(&sites, file->hits.items[i].site);
		}
		engine_refuse(&jump->engine.options, &sites, 0, reason);
	}
}

void file_set_add_sites(struct jump_engine *jump, const struct site *const *sites, size_t count)
{
	AUTO(vector_free) VECTOR(struct file_stubs *) changed = { 0 };
	AUTO(vector_free) site_vector too_large = { 0 };
	AUTO(vector_free) site_vector unsafe = { 0 };
	AUTO(map_free) struct map seen = { 0 };
	hit_format_vector *formats = &jump->rings.formats;

	for (const struct site *const *site = sites; site < sites + count; site++) {
		struct file_stubs *file = file_set_get(jump, (*site)->binary);
		struct hit_format format = descriptor_format(*site, &jump->formats);

		vector_each(fetch, &(*site)->fetches)
			jump->reads_thread_locals |= base_is_thread_local(fetch->reg);
		jump->rings.has_goroutines |= (*site)->binary->is_go;
		while (formats->count <= (*site)->index)
			vector_push(formats, { 0 });
		formats->items[(*site)->index] = format;
		if (!format.words)
			vector_push(&too_large, *site);
		else if (go_site_lacks_goroutine(*site))
			vector_push(&unsafe, *site);
		else
			vector_push(&file->sites, *site);
		if (map_add(&seen, (uintptr_t)file))
			vector_push(&changed, file);
	}
	engine_refuse(&jump->engine.options, &too_large, 0, "its values do not fit in a record");
	engine_refuse(
		&jump->engine.options, &unsafe, 0,
		"it is in or next to Go assembly, which does not say what goroutine it is in");
	vector_each(file, &changed) {
		file_stubs_choose(*file);
		refuse_by_reason(jump, *file);
	}
}

void file_set_describe(const struct jump_engine *jump, struct buffer *out)
{
	AUTO(map_free) struct map seen = { 0 };

	vector_each(site, &jump->engine.options.plan->sites) {
		const struct file_stubs *file = map_get(&jump->files, (uintptr_t)(*site)->binary);

		if (map_add(&seen, (uintptr_t)file))
			windows_describe(file->windows, out);
	}
}

static void forget_file(struct file_stubs *file)
{
	if (file)
		file_stubs_free(file);
	free(file);
}

/* A build or a test suite runs programs by the hundred, and deletes many. */
void file_set_reclaim(struct jump_engine *jump, struct map *deleted)
{
	enum {
		SPARE_FILES = 32
	};
	const struct binary_cache *cache = &jump->engine.options.files->cache;
	AUTO(map_free) struct map in_use = { 0 };
	struct stat info;

	if (cache->binaries.count <= jump->open_files + SPARE_FILES)
		return;
	map_each(slot, &jump->processes) {
		vector_each(placed, &((const struct patched_process *)slot->value)->space->files)
			map_add(&in_use, (uintptr_t)placed->binary);
	}
	vector_each(binary, &cache->binaries) {
		if (map_get(&in_use, (uintptr_t)*binary) || fstat((*binary)->fd, &info) != 0 ||
		    info.st_nlink)
			continue;
		map_add(deleted, (uintptr_t)*binary);
		forget_file(map_take(&jump->files, (uintptr_t)*binary));
	}
	jump->open_files = cache->binaries.count - deleted->count;
}

void file_set_free(struct jump_engine *jump)
{
	map_each(slot, &jump->files)
		forget_file(slot->value);
	map_free(&jump->files);
	map_free(&jump->warned);
	arena_free(&jump->formats);
}

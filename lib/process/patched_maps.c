// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/patched_maps.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"

#define MEMFD "/memfd:"
#define PAGES "utrace:"
#define STUBS "utrace-stubs:"

char *patched_maps_pages_name(uint64_t run_id, ino_t inode, const char *path)
{
	return string_format(PAGES "%" PRIx64 ":%ju:%s", run_id, (uintmax_t)inode, path);
}

char *patched_maps_memfd_name(const struct mapping *pages)
{
	return file_strip_deleted(pages->path + strlen(MEMFD));
}

char *patched_maps_stubs_name(uint64_t run_id)
{
	return string_format(STUBS "%" PRIx64, run_id);
}

/* Returns the path in the name, or NULL. */
static const char *parse_pages(const struct mapping *mapping, uint64_t *run_id, ino_t *inode)
{
	char *rest;

	if (!text_starts(mapping->path, MEMFD PAGES))
		return NULL;
	*run_id = strtoull(mapping->path + strlen(MEMFD PAGES), &rest, 16);
	if (*rest != ':')
		return NULL;
	*inode = strtoull(rest + 1, &rest, 10);
	return *rest == ':' && *inode ? rest + 1 : NULL;
}

bool patched_maps_is_pages(const struct mapping *mapping, uint64_t *run_id, ino_t *inode)
{
	return parse_pages(mapping, run_id, inode);
}

bool patched_maps_is_stubs(const struct mapping *mapping, uint64_t *run_id)
{
	if (!text_starts(mapping->path, MEMFD STUBS))
		return false;
	*run_id = strtoull(mapping->path + strlen(MEMFD STUBS), NULL, 16);
	return true;
}

bool patched_maps_is_ring(const struct mapping *mapping)
{
	return text_starts(mapping->path, MEMFD PATCHED_MAPS_RING);
}

bool patched_maps_is_state(const struct mapping *mapping)
{
	return text_starts(mapping->path, MEMFD PATCHED_MAPS_STATE);
}

/* A memfd's own inode number may happen to be the same. */
bool patched_maps_is_original(const struct mapping *mapping, ino_t inode)
{
	return mapping->inode == inode && !text_starts(mapping->path, MEMFD "utrace");
}

const struct mapping *patched_maps_original(const mapping_vector *raw, uint64_t address,
					    ino_t inode)
{
	size_t at = vector_bisect(raw, it->end <= address);

	for (size_t step = 0; step <= at || at + step < raw->count; step++) {
		if (step <= at && at - step < raw->count &&
		    patched_maps_is_original(&raw->items[at - step], inode))
			return &raw->items[at - step];
		if (at + step < raw->count &&
		    patched_maps_is_original(&raw->items[at + step], inode))
			return &raw->items[at + step];
	}
	return NULL;
}

bool patched_maps_are_in(const char *text)
{
	return strstr(text, MEMFD "utrace");
}

/* The path in the name may be cut short, and knows of no later renaming. */
static struct mapping translate(const mapping_vector *raw, const struct mapping *mapping)
{
	struct mapping plain = *mapping;
	uint64_t run_id;
	ino_t inode;
	const char *named = parse_pages(mapping, &run_id, &inode);

	if (!named) {
		plain.path = string_copy(mapping->path);
		return plain;
	}

	const struct mapping *original = patched_maps_original(raw, mapping->start, inode);

	plain.path = original ? string_copy(original->path) : file_strip_deleted(named);
	plain.inode = inode;
	plain.is_patched = true;
	plain.is_shared = false;
	return plain;
}

static bool continues(const struct mapping *first, const struct mapping *second)
{
	return (first->is_patched || second->is_patched) && first->end == second->start &&
	       first->inode == second->inode &&
	       first->file_offset + (first->end - first->start) == second->file_offset &&
	       first->is_code == second->is_code && first->is_readable == second->is_readable &&
	       first->is_writable == second->is_writable && first->is_shared == second->is_shared;
}

void patched_maps_translate(const mapping_vector *raw, bool wants_data, mapping_vector *out)
{
	size_t before = out->count;
	uint64_t run_id;

	vector_each(mapping, raw) {
		if ((!mapping->is_code && !wants_data) || patched_maps_is_stubs(mapping, &run_id))
			continue;

		struct mapping plain = translate(raw, mapping);

		if (out->count > before && continues(vector_last(out), &plain)) {
			vector_last(out)->end = plain.end;
			vector_last(out)->is_patched = true;
			free(plain.path);
		} else {
			vector_push(out, plain);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "binary/debug_search.h"

#include "base/file.h"
#include "base/text.h"
#include "base/vector.h"
#include "binary/debug_download.h"
#include "binary/debug_server.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

typedef VECTOR(char *) path_vector;

struct debug_candidates {
	const struct debug_search *lookup;
	path_vector folders;
	path_vector refused;
	struct elf_file *found;
};

static void paths_free(path_vector *paths)
{
	vector_each(path, paths)
		free(*path);
	vector_free(paths);
}

static void list_folders(path_vector *folders)
{
	const char *rest = getenv("UTRACE_DEBUG_PATH") ?: "";

	while (*(rest += strspn(rest, ":"))) {
		vector_push(folders, string_slice(rest, strcspn(rest, ":")));
		rest += strcspn(rest, ":");
	}
	if (!folders->count)
		vector_push(folders, string_copy(SYSTEM_FOLDER));
}

static char *build_id_path(const char *folder, const char *build_id)
{
	return string_format("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
}

char *debug_search_usual_path(const char *build_id)
{
	path_vector folders = { 0 };

	list_folders(&folders);

	char *path = build_id_path(folders.items[0], build_id);

	paths_free(&folders);
	return path;
}

static const char *objection_to(const struct elf_file *file, const char *build_id,
				const uint32_t *checksum)
{
	AUTO(free) char *own = build_id_read(file->elf);

	if (build_id && own && !text_equal(own, build_id))
		return "is of another build";
	if (checksum)
		return elf_file_checksum(file) == *checksum ? NULL
		       : own && build_id		    ? "has the wrong checksum"
							    : "is of another build";
	return own ? NULL : "is damaged or has no build ID";
}

static void refuse(struct debug_candidates *search, const char *path, const char *objection)
{
	vector_each(refused, &search->refused) {
		if (text_equal(*refused, path))
			return;
	}
	vector_push(&search->refused, string_copy(path));
	if (search->lookup->reporter)
		report(search->lookup->reporter, REPORT_WARNING,
		       "not using %s for the debug information of %s: it %s", path,
		       search->lookup->subject, objection);
}

/* Takes over `fd`, which may be -1. */
static void consider(struct debug_candidates *search, int fd, int root_fd, const char *name,
		     const uint32_t *checksum)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_open(fd, root_fd);
	const struct debug_search *lookup = search->lookup;

	if (fd >= 0 && !file)
		refuse(search, name, "is not an ELF file, or is damaged");
	/* A debug file may be named like the file that it describes, in another folder. */
	if (!file || (checksum && text_equal(file->path, lookup->origin)))
		return;

	const char *objection = objection_to(file, lookup->build_id, checksum);

	if (objection)
		refuse(search, file->path, objection);
	else
		search->found = TAKE(file);
}

/* Frees `path`. */
static void try_path(struct debug_candidates *search, int root_fd, char *path,
		     const uint32_t *checksum)
{
	if (!search->found)
		consider(search, file_open_regular(root_fd, path), root_fd, path, checksum);
	free(path);
}

static void try_build_id(struct debug_candidates *search, int root_fd)
{
	const char *build_id = search->lookup->build_id;

	if (!build_id)
		return;
	vector_each(folder, &search->folders)
		try_path(search, root_fd, build_id_path(*folder, build_id), NULL);
}

static void try_link(struct debug_candidates *search)
{
	const struct debug_search *lookup = search->lookup;
	const char *link = lookup->link, *origin = lookup->origin;
	AUTO(free) char *beside = string_slice(origin, text_basename(origin) - origin);
	const uint32_t *checksum = lookup->checksum;
	int root_fd = lookup->root_fd;

	if (link[0] != '/') {
		try_path(search, root_fd, string_format("%s%s", beside, link), checksum);
		try_path(search, root_fd, string_format("%s.debug/%s", beside, link), checksum);
		vector_each(folder, &search->folders)
			try_path(search, root_fd, string_format("%s/%s%s", *folder, beside, link),
				 checksum);
		return;
	}
	/* A debug package may have been unpacked somewhere other than where it was meant for. */
	vector_each(folder, &search->folders) {
		if (text_starts(link, SYSTEM_FOLDER "/"))
			try_path(search, root_fd,
				 string_format("%s%s", *folder, link + strlen(SYSTEM_FOLDER)),
				 checksum);
	}
	try_path(search, root_fd, string_copy(link), checksum);
}

static void try_servers(struct debug_candidates *search)
{
	const struct debug_search *lookup = search->lookup;
	int fd = debug_download_from_cache(lookup->build_id);

	if (fd < 0 && !lookup->is_offline)
		fd = debug_server_download(lookup->build_id, lookup->subject, lookup->reporter);
	consider(search, fd, -1, "debuginfod's file", NULL);
}

struct elf_file *debug_search_file(const struct debug_search *lookup)
{
	struct debug_candidates search = { .lookup = lookup };
	bool has_root = lookup->root_fd >= 0;

	list_folders(&search.folders);
	/* A container keeps its own debug files in the usual place, wherever the user's are. */
	if (has_root)
		vector_push(&search.folders, string_copy(SYSTEM_FOLDER));
	try_build_id(&search, lookup->root_fd);
	if (lookup->link)
		try_link(&search);
	if (has_root) {
		free(search.folders.items[--search.folders.count]);
		try_build_id(&search, -1);
	}
	if (!search.found && lookup->build_id && debug_download_is_enabled())
		try_servers(&search);
	if (search.found && lookup->reporter)
		report(lookup->reporter, REPORT_DETAIL, "debug information for %s is in %s",
		       lookup->subject, search.found->path);
	paths_free(&search.folders);
	paths_free(&search.refused);
	return search.found;
}

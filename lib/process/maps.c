// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/maps.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "process/proc.h"

static char *skip_word(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* The kernel writes a newline in a path as \012. */
static char *unescape(const char *path)
{
	char *plain = string_copy(path);

	for (char *at = plain; (at = strstr(at, "\\012"));) {
		*at++ = '\n';
		memmove(at, at + 3, strlen(at + 3) + 1);
	}
	return plain;
}

/* start-end permissions offset device inode path */
static void add_line(char *line, mapping_vector *out)
{
	char *permissions = skip_word(line), *offset = skip_word(permissions);
	char *inode = skip_word(skip_word(offset)), *dash;
	uint64_t start = strtoull(line, &dash, 16);

	if (*dash == '-' && offset - permissions > 2 && permissions[2] == 'x')
		vector_push(out, { start, strtoull(dash + 1, NULL, 16), strtoull(offset, NULL, 16),
				   strtoull(inode, NULL, 10), unescape(skip_word(inode)) });
}

void maps_read(pid_t pid, mapping_vector *out)
{
	AUTO(free) char *text = file_read("/proc/%d/maps", proc_live_thread(pid) ?: pid);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		add_line(line, out);
}

void maps_free(mapping_vector *mappings)
{
	vector_each(mapping, mappings)
		free(mapping->path);
	vector_free(mappings);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) != 0 || stat(b, &second) != 0 ||
	       (first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

int maps_open_root(pid_t pid)
{
	pid_t tid = proc_live_thread(pid);
	AUTO(free) char *root = string_format("/proc/%d/root", tid);
	AUTO(free) char *mounts = string_format("/proc/%d/ns/mnt", tid);

	if (is_same_file(root, "/") && is_same_file(mounts, "/proc/self/ns/mnt"))
		return -1;
	return open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool has_inode(int fd, ino_t inode)
{
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_ino == inode;
}

int maps_open(pid_t pid, const struct mapping *mapping)
{
	AUTO(free)
	char *link = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
				   proc_live_thread(pid) ?: pid, mapping->start, mapping->end);
	AUTO(close) int mapped = file_open_regular(-1, link);

	if (has_inode(mapped, mapping->inode))
		return take_fd(&mapped);

	AUTO(close) int root = maps_open_root(pid);
	AUTO(close) int named = file_open_regular(root, mapping->path);

	if (has_inode(named, mapping->inode))
		return take_fd(&named);
	/*
	 * Some stacked file systems number a file in one way in the maps and in another for stat.
	 */
	if (named >= 0)
		errno = ESTALE;
	return take_fd(&mapped);
}

long maps_code_size(pid_t pid)
{
	long size = proc_status_number(pid, "VmLib");

	return size >= 0 ? size : proc_status_number(proc_live_thread(pid), "VmLib");
}

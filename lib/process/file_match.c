// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/file_match.h"

#include <sys/stat.h>

#include "base/file.h"
#include "pattern/file_pattern.h"

/* NULL for a bare name, and for an absolute path in a container, which our root says nothing of. */
static char *resolve(const char *wanted, int root_fd)
{
	return strchr(wanted, '/') && (root_fd < 0 || wanted[0] != '/') ? realpath(wanted, NULL)
									: NULL;
}

/* By a hard link, a bind mount, or a symbolic link inside a container. */
static bool leads_to(const char *path, const struct binary *binary)
{
	AUTO(close) int fd = file_open_regular(path[0] == '/' ? binary->root_fd : -1, path);
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_dev == binary->device &&
	       info.st_ino == binary->inode;
}

bool file_match_binary(const char *wanted, const struct binary *binary)
{
	AUTO(free) char *resolved = resolve(wanted, binary->root_fd);

	if (file_pattern_match_path(wanted, resolved, binary->path))
		return true;
	if (strchr(wanted, '/'))
		return leads_to(wanted, binary);
	return binary->soname && file_pattern_match_name(wanted, binary->soname);
}

bool file_match_function(const char *wanted, const struct function *function)
{
	if (function->binary)
		return file_match_binary(wanted, function->binary);

	AUTO(free) char *resolved = resolve(wanted, -1);

	return file_pattern_match_saved(wanted, resolved, function->object ?: "");
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "process/file_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/symbols.h"
#include "process/launch.h"

bool file_names_is_glob(const char *wanted)
{
	return strpbrk(wanted, "*?[");
}

bool file_names_is_path(const char *wanted)
{
	return strchr(wanted, '/') && !file_names_is_glob(wanted);
}

char *file_names_live_path(const char *path)
{
	static const char mark[] = " (deleted)";

	return string_slice(path, strlen(path) - (text_ends(path, mark) ? strlen(mark) : 0));
}

/* Tries the name whole, and cut before each .so or version number. */
static bool name_matches(const char *wanted, const char *name)
{
	for (const char *end = name; *end++;) {
		if (*end && !text_starts(end, ".so") &&
		    !(strchr(".-", *end) && isdigit((unsigned char)end[1])))
			continue;

		AUTO(free) char *stem = string_slice(name, end - name);

		if (text_equal(wanted, stem) || fnmatch(wanted, stem, 0) == 0)
			return true;
	}
	return false;
}

static bool path_matches(const char *wanted, const char *marked_path, int root_fd)
{
	AUTO(free) char *path = file_names_live_path(marked_path);

	if (!strchr(wanted, '/'))
		return name_matches(wanted, text_basename(path));

	AUTO(free) char *absolute = root_fd < 0 || wanted[0] != '/' ? realpath(wanted, NULL) : NULL;

	return text_equal(absolute ?: wanted, path) || fnmatch(wanted, path, 0) == 0;
}

/* By a hard link, a bind mount, or a symbolic link inside a container. */
static bool leads_to(const char *path, const struct binary *binary)
{
	AUTO(close) int fd = file_open_regular(path[0] == '/' ? binary->root_fd : -1, path);
	struct stat info;

	return fd >= 0 && fstat(fd, &info) == 0 && info.st_dev == binary->device &&
	       info.st_ino == binary->inode;
}

bool file_names_match(const char *wanted, const struct binary *binary)
{
	if (path_matches(wanted, binary->path, binary->root_fd))
		return true;
	if (strchr(wanted, '/'))
		return leads_to(wanted, binary);
	return binary->soname && name_matches(wanted, binary->soname);
}

/* The trace may be from another machine, so a path's last name is enough. */
bool file_names_match_saved(const char *wanted, const char *path)
{
	const char *name = text_basename(wanted);

	return path_matches(wanted, path, -1) ||
	       (file_names_is_path(wanted) && path_matches(name, path, -1)) ||
	       (text_starts(text_basename(path), wanted) &&
		strchr(".-", text_basename(path)[strlen(wanted)]));
}

bool file_names_find(const char *name, char **path, struct error *err)
{
	struct stat info;

	if (strchr(name, '/') || (stat(name, &info) == 0 && !S_ISDIR(info.st_mode))) {
		*path = string_copy(name);
		return true;
	}
	return launch_find(name, path, err) ||
	       fail(err, "cannot open %s: there is no such file here, nor a program on PATH", name);
}

bool file_names_is_loader(const struct binary *binary)
{
	return binary->soname && text_starts(binary->soname, "ld-linux");
}

bool file_names_is_any_loader(struct binary *binary)
{
	if (binary->is_program || binary->has_interpreter)
		return false;

	struct symbols all = symbols_all(binary);

	/* musl's may have any name, but finds this stage of itself among its exports. */
	vector_each(symbol, &all) {
		if (text_equal(symbol->raw, "__dls3"))
			return true;
	}
	return file_names_is_loader(binary);
}

bool file_names_is_env(const struct binary *binary)
{
	return text_equal(text_basename(binary->path), "env");
}

static bool is_shell(const struct binary *binary)
{
	return text_in_list(text_basename(binary->path),
			    "sh ash bash busybox csh dash fish ksh ksh93 mksh tcsh zsh");
}

bool file_names_runs_others(struct binary *binary)
{
	return is_shell(binary) || file_names_is_env(binary) || file_names_is_any_loader(binary);
}

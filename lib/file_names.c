// SPDX-License-Identifier: GPL-2.0-or-later
#include "file_names.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"

bool file_names_is_glob(const char *wanted)
{
	return strpbrk(wanted, "*?[");
}

bool file_names_is_path(const char *wanted)
{
	return strchr(wanted, '/') && !file_names_is_glob(wanted);
}

/* The kernel marks the path of a file that was deleted or replaced. */
static char *live_path(const struct binary *binary)
{
	static const char mark[] = " (deleted)";

	return string_slice(binary->path,
			    strlen(binary->path) -
				    (text_ends(binary->path, mark) ? strlen(mark) : 0));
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

bool file_names_match(const char *wanted, const struct binary *binary)
{
	AUTO(free) char *path = live_path(binary);

	if (!strchr(wanted, '/'))
		return name_matches(wanted, text_basename(path)) ||
		       (binary->soname && name_matches(wanted, binary->soname));

	AUTO(free)
	char *absolute = binary->root_fd < 0 || wanted[0] != '/' ? realpath(wanted, NULL) : NULL;

	return text_equal(absolute ?: wanted, path) || fnmatch(wanted, path, 0) == 0;
}

bool file_names_is_loader(const struct binary *binary)
{
	return binary->soname && text_starts(binary->soname, "ld-linux");
}

bool file_names_is_env(const struct binary *binary)
{
	return text_equal(text_basename(binary->path), "env");
}

bool file_names_is_shell(const struct binary *binary)
{
	return text_in_list(text_basename(binary->path),
			    "sh ash bash busybox csh dash fish ksh ksh93 mksh tcsh zsh");
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "pattern/file_pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/file.h"
#include "base/text.h"

bool file_pattern_is_glob(const char *wanted)
{
	return strpbrk(wanted, "*?[");
}

bool file_pattern_is_path(const char *wanted)
{
	return strchr(wanted, '/') && !file_pattern_is_glob(wanted);
}

/* Tries the name whole, and cut before each .so or version number. */
bool file_pattern_match_name(const char *wanted, const char *name)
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

bool file_pattern_match_path(const char *wanted, const char *resolved, const char *path)
{
	AUTO(free) char *plain = file_strip_deleted(path);

	if (!strchr(wanted, '/'))
		return file_pattern_match_name(wanted, text_basename(plain));
	return text_equal(resolved ?: wanted, plain) || fnmatch(wanted, plain, 0) == 0;
}

bool file_pattern_match_saved(const char *wanted, const char *resolved, const char *path)
{
	const char *name = text_basename(path);

	return file_pattern_match_path(wanted, resolved, path) ||
	       (file_pattern_is_path(wanted) &&
		file_pattern_match_path(text_basename(wanted), NULL, path)) ||
	       (text_starts(name, wanted) && strchr(".-", name[strlen(wanted)]));
}

bool file_pattern_match_source(const char *wanted, const char *path)
{
	if (!strchr(wanted, '/'))
		return fnmatch(wanted, text_basename(path), 0) == 0;
	while (text_starts(wanted, "./") || text_starts(wanted, "../"))
		wanted = strchr(wanted, '/') + 1;

	AUTO(free) char *glob = string_format("%s%s", wanted, text_ends(wanted, "/") ? "*" : "");

	for (const char *tail = path; *tail; tail++) {
		if ((tail == path || tail[-1] == '/') &&
		    fnmatch(glob, tail, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
			return true;
	}
	return false;
}

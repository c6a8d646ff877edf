// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The FILE of PATTERN@FILE, and the SOURCE of SOURCE:NAME, against a file's names.
 * process/file_match.h adds the file system.
 */
#pragma once

#include <stdbool.h>

bool file_pattern_is_glob(const char *wanted);

/* A path that is no glob, and so can be opened before anything has loaded it. */
bool file_pattern_is_path(const char *wanted);

/* A base name or soname, with or without its version (libc, libssl.so.3), or a glob of either. */
bool file_pattern_match_name(const char *wanted, const char *name);

/*
 * The whole path if `wanted` has a slash, and otherwise its base name. `resolved` is the canonical
 * form of `wanted`, or NULL.
 */
bool file_pattern_match_path(const char *wanted, const char *resolved, const char *path);

/*
 * Looser, for a saved trace. It may be from another machine, so a path's base name is enough; and
 * it has no sonames, so a name may also end before any dot or dash.
 */
bool file_pattern_match_saved(const char *wanted, const char *resolved, const char *path);

/*
 * A glob for the base name or, if it has a slash, for the last components of the path or of a
 * folder above it.
 */
bool file_pattern_match_source(const char *wanted, const char *path);

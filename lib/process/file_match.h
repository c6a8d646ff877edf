// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Whether the FILE of PATTERN@FILE means a given file. The names are matched by
 * pattern/file_pattern.h; this resolves paths, anew each time, since a link may change.
 */
#pragma once

#include "binary/binary.h"
#include "trace/event.h"

/* By its path, base name or soname, or by any path that leads to its inode. */
bool file_match_binary(const char *wanted, const struct binary *binary);

/* The file of a reported function. In a saved trace that is known only by its path. */
bool file_match_function(const char *wanted, const struct function *function);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The FILE of PATTERN@FILE, and the programs that only start others. */
#pragma once

#include "binary/binary.h"

/* A path that is no glob, and so can be opened before anything has loaded it. */
bool file_names_is_path(const char *wanted);

bool file_names_is_glob(const char *wanted);

/* Without the kernel's mark of a file that was deleted or replaced. The caller frees it. */
char *file_names_live_path(const char *path);

/* By path, by name with or without its version (libc, libssl.so.3), or by a glob of either. */
bool file_names_match(const char *wanted, const struct binary *binary);

/* The same for a file of a saved trace, which is known only by its path. */
bool file_names_match_saved(const char *wanted, const char *path);

/* For -x: a bare name is a file of the current folder, or else on PATH. The caller frees the path.
 */
bool file_names_find(const char *name, char **path, struct error *err);

/* glibc's; musl's is its libc too. */
bool file_names_is_loader(const struct binary *binary);

/* glibc's or musl's, either of which can be run with a program as its argument. */
bool file_names_is_any_loader(struct binary *binary);

bool file_names_is_env(const struct binary *binary);

/* A shell, env or a loader. */
bool file_names_runs_others(struct binary *binary);

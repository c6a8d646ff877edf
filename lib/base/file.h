// SPDX-License-Identifier: GPL-2.0-or-later
/* Whole reads of files and directories, as /proc and tracefs need them. */
#pragma once

#include <dirent.h>

#include "base/memory.h"

/* The contents of the file at a formatted path, for the caller to free; or NULL and errno. */
char *file_read(const char *format, ...) PRINTF_LIKE(1);

/*
 * Opens a regular file for reading, or gives -1 and errno. Unless `root_fd` is -1, the path is
 * resolved inside that directory, and no link or .. leads out of it.
 */
int file_open_regular(int root_fd, const char *path);

/* Whether two descriptors are of one regular file. */
bool file_is_same(int one, int other);

/* Reads exactly `size` bytes. */
bool file_read_at(int fd, void *bytes, size_t size, off_t offset);

/* The target of a symbolic link, for the caller to free; or NULL and errno. */
char *file_read_link(const char *path);

/* A path from /proc without the " (deleted)" of an unlinked file, for the caller to free. */
char *file_strip_deleted(const char *path);

/* The next name in a directory other than . and ..; NULL at its end or if `dir` is NULL. */
const char *directory_next(DIR *dir);

DEFINE_AUTO(DIR *, closedir)

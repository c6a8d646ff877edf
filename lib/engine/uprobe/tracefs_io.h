// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes tracefs. Paths are relative to its mount point. */
#pragma once

#include "base/file.h"

/* Mounts it if need be, and checks that this user can define uprobes there. */
bool tracefs_io_require(struct error *err);

/* Appends, because opening uprobe_events to overwrite it deletes everybody's probes. Sets errno. */
bool tracefs_io_write(const char *text, const char *path_format, ...) PRINTF_LIKE(2);

/* NULL or -1, and errno, on failure. */
char *tracefs_io_read(const char *path_format, ...) PRINTF_LIKE(1);
DIR *tracefs_io_list(const char *path_format, ...) PRINTF_LIKE(1);
int tracefs_io_open(int flags, const char *path_format, ...) PRINTF_LIKE(2);

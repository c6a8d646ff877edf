// SPDX-License-Identifier: GPL-2.0-or-later
/* The FILE of PATTERN@FILE, and the programs that only start others. */
#pragma once

#include "binary/binary.h"

/* A path that is no glob, and so can be opened before anything has loaded it. */
bool file_names_is_path(const char *wanted);

bool file_names_is_glob(const char *wanted);

/* By path, by name with or without its version (libc, libssl.so.3), or by a glob of either. */
bool file_names_match(const char *wanted, const struct binary *binary);

/* glibc's; musl's is its libc too. */
bool file_names_is_loader(const struct binary *binary);

bool file_names_is_env(const struct binary *binary);
bool file_names_is_shell(const struct binary *binary);

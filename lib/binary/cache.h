// SPDX-License-Identifier: GPL-2.0-or-later
/* Each file is opened once, however many processes and paths lead to it. A zeroed one is empty. */
#pragma once

#include "binary/binary.h"

struct binary_cache {
	VECTOR(struct binary *) binaries;
	VECTOR(struct binary *) retired;
};

/* Takes over `fd`, even on failure. The cache owns the result. */
bool cache_open(struct binary_cache *cache, int fd, const char *path, struct binary **out,
		struct error *err);
bool cache_open_path(struct binary_cache *cache, const char *path, struct binary **out,
		     struct error *err);
/* It is not found again, and its inode may become another file's. It is freed with the cache. */
void cache_retire(struct binary_cache *cache, struct binary *binary);

void cache_free(struct binary_cache *cache);

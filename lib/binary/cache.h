// SPDX-License-Identifier: GPL-2.0-or-later
/* Each file is opened once, however many processes and paths lead to it. A zeroed one is empty. */
#pragma once

#include "binary/binary.h"

struct binary_cache {
	VECTOR(struct binary *) binaries;
};

/* Takes over `fd`, even on failure. The cache owns the result. */
bool cache_open(struct binary_cache *cache, int fd, const char *path, struct binary **out,
		struct error *err);
bool cache_open_path(struct binary_cache *cache, const char *path, struct binary **out,
		     struct error *err);
void cache_free(struct binary_cache *cache);

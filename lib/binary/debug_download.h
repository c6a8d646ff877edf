// SPDX-License-Identifier: GPL-2.0-or-later
/* debuginfod's settings, and the cache of what it has downloaded. For this folder only. */
#pragma once

#include <stdbool.h>

bool debug_download_is_enabled(void);

/* Returns a descriptor, or -1. */
int debug_download_from_cache(const char *build_id);

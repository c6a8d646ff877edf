// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug files from the debuginfod servers in DEBUGINFOD_URLS. For this folder only. */
#pragma once

#include "base/reporter.h"

bool debug_download_is_enabled(void);

/* Each returns a descriptor, or -1. `name` is for messages, and `reporter` may be NULL. */
int debug_download_from_cache(const char *build_id);
int debug_download_from_servers(const char *build_id, const char *name, struct reporter *reporter);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The client of debuginfod. The static build has its own version, in cmd/package/static. */
#pragma once

#include "base/reporter.h"

bool debug_server_is_supported(void);

/* Returns a descriptor, or -1. `name` is for messages, and `reporter` may be NULL. */
int debug_server_download(const char *build_id, const char *name, struct reporter *reporter);

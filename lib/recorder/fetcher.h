// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a site's fetches. None of them can fault. For this folder only. */
#pragma once

#include "recorder/machine.h"

__attribute__((visibility("hidden"))) void fetcher_run(struct space_state *space,
						       const struct site_descriptor *site,
						       const uint64_t *registers, uint64_t *out);

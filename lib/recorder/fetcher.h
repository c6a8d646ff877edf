// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes a site's fetches. None of them can fault. For this folder only. */
#pragma once

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

/* With `is_blank`, each fetch that has a status fails unmade, unless the pairing needs it. */
void fetcher_run(struct space_state *space, const struct site_descriptor *site,
		 const uint64_t *registers, uint64_t *out, bool is_blank);

/* For a site that has tests. */
bool fetcher_passes_tests(struct space_state *space, const struct site_descriptor *site,
			  const uint64_t *registers);

#pragma GCC visibility pop

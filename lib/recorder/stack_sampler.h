// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes the call stack of a hit; see stack_format.h. For this folder only. */
#pragma once

#include "recorder/machine.h"

#pragma GCC visibility push(hidden)

/* False if there was no room for it. The hit has then been counted as lost. */
bool stack_sampler_run(struct space_state *space, const struct site_descriptor *site,
		       const uint64_t *registers, uint32_t tid);

#pragma GCC visibility pop

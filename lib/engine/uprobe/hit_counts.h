// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's own count of each probe's hits, which does not wait for the ring to be read. */
#pragma once

#include "engine/engine.h"
#include "engine/uprobe/probes.h"

/*
 * Fills an empty vector, by the sites' indexes, with the hits in any process since each site's
 * event was defined. False if the kernel does not tell.
 */
bool hit_counts_read(const struct probes *probes, hit_count_vector *out);

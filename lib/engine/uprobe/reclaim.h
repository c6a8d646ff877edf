// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A build or a test suite runs programs by the hundred, and deletes many. This gives back the
 * events that they would hold until the end of the run, and finds the files that can be closed.
 */
#pragma once

#include "binary/cache.h"
#include "engine/uprobe/ring.h"

struct reclaim {
	struct probes *probes;
	const struct binary_cache *cache;
	size_t events; /* how many there were after the last reclaim_run() */
	size_t files;
	uint64_t run_ns; /* when events that are yet to be removed went off; or 0 */
};

/* Once the first probes are on. */
void reclaim_begin(struct reclaim *reclaim, struct probes *probes,
		   const struct binary_cache *cache);

/* Whether enough events or files have come since the last reclaim_run(). */
bool reclaim_is_due(const struct reclaim *reclaim);

/* Adds to the set `deleted` the deleted files that have no probes any more. */
void reclaim_run(struct reclaim *reclaim, struct ring *ring, struct map *deleted);

/* Events have just been turned off for good, and are to be removed once they are read. */
void reclaim_expect_dead(struct reclaim *reclaim, const struct ring *ring);

/* All the records up to this time have been read. */
void reclaim_finish(struct reclaim *reclaim, const struct ring *ring, uint64_t read_ns);

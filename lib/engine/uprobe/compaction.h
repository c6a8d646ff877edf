// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each file that is loaded during a run gets events of its own, since an event that is on takes no
 * more probes. Each event holds descriptors, and costs tens of milliseconds at the end of the run.
 * So the events of files that nobody is using are joined, and those of deleted files are removed.
 */
#pragma once

#include "base/map.h"
#include "engine/uprobe/ring.h"

/* Both are sets of binaries, and the second is part of the first. */
struct idle_files {
	struct map unmapped;
	struct map deleted;
};

/* How many events are on. */
size_t compaction_count_events(const struct probes *probes);

/* Every event must be on or superseded. No hit is lost, and none is read twice. */
bool compaction_run(struct probes *probes, struct ring *ring, const struct idle_files *files,
		    struct error *err);

/* Likewise replaces each event that has a refused site by a copy without it. */
bool compaction_remove_refused(struct probes *probes, struct ring *ring, struct error *err);

/*
 * The same in steps: the first queues the copies. Once they are on, call the second until it
 * returns false; each call takes as long as the ring's `disable`. The sites in the set `apart`
 * get their own events, so that refusing some of them later leaves the many others alone.
 */
void compaction_queue_without_refused(struct probes *probes, const struct map *apart);
bool compaction_turn_off_one(struct probes *probes, struct ring *ring);

/* Forgets the events that were turned off before `read_ns`, up to which all records are read. */
void compaction_sweep(struct probes *probes, const struct ring *ring, uint64_t read_ns);

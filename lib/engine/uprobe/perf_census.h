// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A new thread copies its parent's events early in clone, but /proc lists it only at the end. If
 * events are attached in between, neither it nor its descendants have them, and nothing says so.
 * So the threads are counted before the attaching, and again once each has had time to finish a
 * clone. For this folder only.
 */
#pragma once

#include "engine/uprobe/perf_streams.h"

/* Adds the threads of a process to the set. Returns whether any was new, or may have been missed.
 */
bool census_take(struct map *threads, pid_t pid);

/* After the attaching: gives the streams to whichever threads have turned up since the census. */
bool census_settle(struct map *threads, const struct map *processes, struct streams *streams,
		   struct error *err);

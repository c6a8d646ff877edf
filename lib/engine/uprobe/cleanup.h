// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Removes what a run has put in tracefs. A run has a tracefs instance and a group of events of one
 * name, and holds a shared flock on the instance's directory for as long as it lives. That lock,
 * unlike a pid, means the same in every container.  Deleting an enabled event that has several
 * probes corrupts the memory of many kernels, so an event is deleted only after it is seen to be
 * off everywhere.
 */
#pragma once

#include "base/reporter.h"

#define RUN_PREFIX "utrace_"

/* The caller owns the run, or has proved it dead, and has no perf event open on its events. */
bool cleanup_run(const char *name, struct error *err);
bool cleanup_event(const char *name, const char *event, struct error *err);

/* Removes every run whose lock is free. The error is that of the last one that failed. */
bool cleanup_dead_runs(size_t *removed, struct error *err);

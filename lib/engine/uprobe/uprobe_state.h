// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of the uprobe engine, for the files that implement its operations. */
#pragma once

#include "engine/uprobe/hit_cost.h"
#include "engine/uprobe/reclaim.h"
#include "engine/uprobe/ring.h"
#include "engine/uprobe/site_watch.h"
#include "engine/uprobe/uprobe.h"

struct uprobe_engine {
	struct engine engine;
	const struct uprobe_options *own;
	struct instance *instance;
	struct tracepoints tracepoints;
	struct probes probes;
	struct ring *ring; /* NULL unless the engine may be armed */
	struct site_watch site_watch;
	struct reclaim reclaim;
	struct hit_costs hit_costs; /* with --max-overhead */
	bool has_stopped;
};

static inline struct uprobe_engine *uprobe_of(const struct engine *engine)
{
	return (struct uprobe_engine *)engine;
}

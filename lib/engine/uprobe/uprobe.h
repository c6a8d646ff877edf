// SPDX-License-Identifier: GPL-2.0-or-later
/* The uprobe engine: a site is a uprobe in a tracefs event, and its hits come through a ring. */
#pragma once

#include "engine/engine.h"

enum ring_choice {
	RING_AUTO,
	RING_FTRACE,
	RING_PERF
};

/* What only this engine offers. */
struct uprobe_options {
	enum ring_choice ring;
	VECTOR(const char *) kernel_events; /* --event */
	uint64_t profile_hz;		    /* 0 for no samples */
};

/* Touches nothing yet. `own` must outlive the engine. */
struct engine *uprobe_engine_new(struct engine_options options, const struct uprobe_options *own);

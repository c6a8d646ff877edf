// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks ftrace, which is cheaper, or perf, which slows only the target and can copy stacks. */
#pragma once

#include "engine/uprobe/uprobe.h"

/* Says which it is and why. Fails if the one that was asked for cannot work. */
bool ring_choose(const struct engine *engine, const struct uprobe_options *own,
		 struct engine_outlook outlook, bool *is_perf, struct error *err);

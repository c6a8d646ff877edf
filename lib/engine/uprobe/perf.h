// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ring of perf events bound to the target's threads. It costs a little more for each record
 * than ftrace, but plants its probes in the target alone, works in a PID namespace, and can copy
 * stacks.
 */
#pragma once

#include "engine/uprobe/ring.h"

bool perf_open(struct ring_options options, struct ring **out, struct error *err);

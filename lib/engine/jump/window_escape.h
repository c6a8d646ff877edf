// SPDX-License-Identifier: GPL-2.0-or-later
/* Before a running process is patched: sees to it that no thread goes on inside a window. */
#pragma once

#include "engine/jump/patching.h"
#include "process/resume_points.h"

/*
 * Moves each point that is at a displaced instruction to its copy in the `staged` stubs, which are
 * mapped by now. `raw` has the mappings from before they were. The error is a reason.
 */
bool window_escape_all(pid_t tid, const mapping_vector *raw, resume_point_vector *points,
		       const installation_vector *staged, struct error *err);

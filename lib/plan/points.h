// SPDX-License-Identifier: GPL-2.0-or-later
/* The probes of points: instructions, lines, inlined calls and static probes. */
#pragma once

#include "plan/file_plan.h"

/*
 * Plans those of the matches that are points. Fails if the user has named an address at which no
 * instruction begins. One that cannot be probed is only skipped.
 */
bool points_plan(struct file_plan *file, const match_vector *matches, struct error *err);

// SPDX-License-Identifier: GPL-2.0-or-later
/* The jump that a hop leads to is the one place that only the patched code has. */
#pragma once

#include "engine/jump/leftovers.h"

/* Where the direct jump at `pc` leads, or 0 if there is none. */
uint64_t hop_pads_target(int memory_fd, uint64_t pc);

/* If the point is at such a pad, this takes the jump for it. */
void hop_pads_pass(const struct leftovers *leftovers, struct resume_point *point);

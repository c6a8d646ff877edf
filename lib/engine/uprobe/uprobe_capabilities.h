// SPDX-License-Identifier: GPL-2.0-or-later
/* The limits of tracefs and the cost of a trap, as the planner sees them. */
#pragma once

#include "plan/capabilities.h"

/* The kernel's limit, less the probe's id. */
enum {
	MAX_RECORD_WORDS = 383
};

extern const struct capabilities uprobe_capabilities;

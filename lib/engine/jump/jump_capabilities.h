// SPDX-License-Identifier: GPL-2.0-or-later
/* What the jump engine tells the planner. */
#pragma once

#include "arch/arch.h"
#include "plan/capabilities.h"

extern const struct capabilities jump_capabilities;

// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells a jump table or a computed goto from a tail call through a pointer. */
#pragma once

#include "code/cfg.h"

/*
 * Whether an indirect jump leads to code of its own function. Where this says no in doubt, the
 * probe on the jump reads the target and settles it. `has_gaps`: the function has code that no
 * direct jump reaches.
 */
bool indirect_jump_stays_inside(const struct cfg *cfg, const struct instruction *jump,
				bool has_gaps);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes refused sites out of running processes, while the other sites go on. */
#pragma once

#include "engine/jump/jump_state.h"

/* For the sites that the plan has refused. A process that cannot be stopped now is left for later.
 */
void trimming_begin(struct jump_engine *jump);

/* Call it often: it comes back to those. */
void trimming_go_on(struct jump_engine *jump);

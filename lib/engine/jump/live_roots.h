// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaches to the processes of -p, one after another. */
#pragma once

#include "engine/jump/jump_state.h"

/* The rings are left paused, so that the trace can begin in all of them at once. */
bool live_roots_attach(struct jump_engine *jump, struct error *err);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches one running process: stops all its threads, maps the stubs and the pages, and lets go. */
#pragma once

#include "engine/jump/jump_state.h"

/* After a failure it may have stubs and some patches, which the end of the trace takes out. */
bool live_patch_process(struct jump_engine *jump, pid_t pid, struct error *err);

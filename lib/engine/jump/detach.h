// SPDX-License-Identifier: GPL-2.0-or-later
/* The end of a trace: restores each process and lets it go. What is left is the janitor's. */
#pragma once

#include "engine/jump/jump_state.h"

void detach_all(struct jump_engine *jump);

/* Tries again with those that ptrace still holds. False once there are none. */
bool detach_linger(struct jump_engine *jump);

/* Restores its code, and lets it go. False if that has to wait, or has failed. */
bool detach_process(struct jump_engine *jump, struct patched_process *process);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes in the child of a fork that ptrace has not followed. See recorder/fork_hooks.h. */
#pragma once

#include "engine/jump/jump_state.h"

/* For a thread that waits after its fork. The child then goes on. */
void forked_child_take_in(struct jump_engine *jump, const struct patched_thread *parent);

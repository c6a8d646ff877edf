// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes in the child of a fork that ptrace has not followed. See recorder/fork_hooks.h. */
#pragma once

#include "engine/jump/jump_state.h"
#include "process/freeze.h"

/* For a thread that waits after its fork. The child then goes on. */
void forked_child_take_in(struct jump_engine *jump, const struct patched_thread *parent);

/*
 * For the frozen threads of one space, before its code changes. A child that is taken in later
 * would be thought to have the changes too.
 */
void forked_child_take_in_any(struct jump_engine *jump, const struct space *space,
			      const frozen_vector *threads);

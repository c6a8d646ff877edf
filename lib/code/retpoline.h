// SPDX-License-Identifier: GPL-2.0-or-later
/* Sees through the retpolines and return thunks of hardened code. For this folder only. */
#pragma once

#include "arch/thunk.h"
#include "code/cfg.h"

/* Whether one begins at this address of the function's file. */
bool retpoline_read(const struct cfg *cfg, uint64_t vaddr, struct thunk *out);

/* Adds a way into a thunk as the return, or the indirect jump, that it stands for. */
void retpoline_add_exit(struct cfg *cfg, struct cfg_exit exit, struct thunk thunk);

/* Whether this is a compiler's shared thunk: a piece of its users, and no function itself. */
bool retpoline_is_named(const struct cfg *cfg);

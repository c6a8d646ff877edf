// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where LLVM sees that a function never uses an argument, or one word of it, the callers pass
 * nothing in its place. These drop such pieces from a parameter, and return whether there were
 * any. For this folder only.
 */
#pragma once

#include "dwarf/locate.h"
#include "dwarf/scope.h"

/* From the location that the convention gives, what neither DWARF nor the code shows in use. */
bool dead_arguments_drop_unused(const struct moment *entry, const struct location *described,
				struct location *placed);

/* A struct on the stack that is never read, which keeps its location in DWARF. */
bool dead_arguments_drop_unread(const struct scope *scope, struct variable *parameter);

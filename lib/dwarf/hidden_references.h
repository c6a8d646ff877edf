// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * C++ passes a non-trivial class by the address of a temporary. A caller that sees that the
 * function never reads it does not fill it in, though the debug information still describes it. For
 * this folder only.
 */
#pragma once

#include "dwarf/scope.h"

/* Whether it is passed so, and neither the function nor a callee is seen to read the address. */
bool hidden_reference_is_unread(const struct scope *scope, const struct variable *parameter);

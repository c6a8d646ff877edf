// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A result in memory, of a function that LLVM compiled. A local one need not return the address,
 * which is then found in the callers' frames, or remembered from the entry. For this folder only.
 */
#pragma once

#include "code/result_address.h"
#include "dwarf/scope.h"

/* Places the scope's result, which is known to be in memory. */
void memory_result_place(struct scope *scope, struct address_use use);

/* The same for a local function of C or C++. False if it may have lost that argument. */
bool memory_result_place_local(struct scope *scope);

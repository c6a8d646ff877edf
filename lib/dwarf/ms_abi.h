// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug information does not show extern "win64" or "efiapi". For this folder only. */
#pragma once

#include "dwarf/scope.h"

/*
 * Whether the function takes arguments, but none in the first two of System V's registers, which
 * Microsoft's convention preserves. The scope's parameters are where DWARF has them.
 */
bool ms_abi_is_possible(const struct scope *scope);

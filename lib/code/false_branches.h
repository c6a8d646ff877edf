// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Bytes that only look like a long branch, as the end of `mov %rax, -0x18(%rbp)` looks like a call.
 * For this folder only.
 */
#pragma once

#include "code/code_map.h"

/* Sets the map's false_bits within a unit. It decodes the functions that seem to branch into it. */
void false_branches_dismiss(struct code_map *map, const struct code_unit *unit);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes one unit into the marks of a code map. For this folder only. */
#pragma once

#include "code/code_map.h"

void unit_walk(struct code_map *map, const struct code_unit *unit);

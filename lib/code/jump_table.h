// SPDX-License-Identifier: GPL-2.0-or-later
/* Code outside a function's own bounds that its jump tables lead to. For this folder only. */
#pragma once

#include "code/cfg.h"

/* Without symbols, a table is all that gives away a cold part which holds a case of a switch. */
void jump_table_find_parts(const struct cfg *cfg, range_vector *out);

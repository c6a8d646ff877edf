// SPDX-License-Identifier: GPL-2.0-or-later
/* The call tree, for people and for awk. */
#pragma once

#include "view/columns.h"

/* How long an entry waits for its exit, to share a line with it. */
#define CALL_TREE_MAX_HOLD_NS (20 * MILLISECOND)

struct sink *call_tree_new(struct buffer *out, struct column_style style);

// SPDX-License-Identifier: GPL-2.0-or-later
/* --within and -D: the filters that go by a call's place in the tree. */
#pragma once

#include "pattern/pattern.h"
#include "trace/event.h"
#include "view/tally.h"

/*
 * If `within` has patterns, the outermost calls of their functions become the roots, at depth 0,
 * and what is outside them is dropped. Then `levels` levels are kept, or all if it is 0.
 */
struct sink *tree_filter_new(struct sink *next, const pattern_vector *within, uint64_t levels,
			     const struct tally *tally);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Folded stacks, for flame graphs: the counts of the samples if there are any, else those of the
 * other stacks, else the self time of each path of the call tree, in nanoseconds.
 * If they are weighted, each call adds the value of its first --total to its stack or path instead.
 */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"
#include "view/tally.h"

struct sink *folded_new(struct buffer *out, bool is_weighted, const struct tally *tally);

// SPDX-License-Identifier: GPL-2.0-or-later
/* --leaks: from the calls and points of match/allocators.h to the blocks that were not freed. */
#pragma once

#include "base/buffer.h"
#include "view/tally.h"

/* Besides the events of a trace, it takes the ends of threads and the execs. */
struct sink *leaks_new(struct buffer *out, bool is_json, const struct tally *tally);

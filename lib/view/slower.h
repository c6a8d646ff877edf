// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --slower: keeps the calls that took at least so long, their callers, and the points directly
 * inside them. A call that is still open counts once it is that old. Entries come out late, so only
 * those of one thread are in time order.
 */
#pragma once

#include "trace/event.h"
#include "view/tally.h"

struct sink *slower_new(struct sink *next, uint64_t min_ns, const struct tally *tally);

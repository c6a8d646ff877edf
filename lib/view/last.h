// SPDX-License-Identifier: GPL-2.0-or-later
/* --last: keeps the calls and points that ended last, and those still open, until the end. */
#pragma once

#include "trace/event.h"
#include "view/tally.h"

struct sink *last_new(struct sink *next, uint64_t count, const struct tally *tally);

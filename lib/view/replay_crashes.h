// SPDX-License-Identifier: GPL-2.0-or-later
/* For a saved trace, says which processes a signal killed, and in which calls. It drops nothing. */
#pragma once

#include "trace/event.h"
#include "view/tally.h"

struct sink *replay_crashes_new(struct sink *next, const struct tally *tally);

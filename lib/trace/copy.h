// SPDX-License-Identifier: GPL-2.0-or-later
/* For a stage that needs an event after it was emitted. Functions and frames are not copied. */
#pragma once

#include "base/arena.h"
#include "trace/event.h"

struct call *call_copy(struct arena *arena, const struct call *call);

/* Of an entry or a point. */
struct event event_copy(struct arena *arena, const struct event *event);

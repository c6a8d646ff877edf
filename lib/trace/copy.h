// SPDX-License-Identifier: GPL-2.0-or-later
/* Deep copies, for a stage that keeps an event. Functions and frames are shared, not copied. */
#pragma once

#include "base/arena.h"
#include "trace/event.h"

struct values values_copy(struct arena *arena, struct values values);
const struct backtrace *backtrace_copy(struct arena *arena, const struct backtrace *stack);
struct call *call_copy(struct arena *arena, const struct call *call);

struct event event_copy(struct arena *arena, const struct event *event);

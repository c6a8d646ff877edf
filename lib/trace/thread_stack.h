// SPDX-License-Identifier: GPL-2.0-or-later
/* The sample that --backtrace takes of a thread, which is shown by itself and not only counted. */
#pragma once

#include "trace/event.h"

#define THREAD_STACK_OBJECT "[backtrace]"

static inline bool event_is_thread_stack(const struct event *event)
{
	return event_is_sample(event) &&
	       strcmp(event->call->function->object ?: "", THREAD_STACK_OBJECT) == 0;
}

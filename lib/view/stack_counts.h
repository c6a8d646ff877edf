// SPDX-License-Identifier: GPL-2.0-or-later
/* Counted stacks, as text after all that `next` writes, the most frequent first. */
#pragma once

#include "base/buffer.h"
#include "trace/event.h"

/* It keeps the samples from `next`. The stacks of other events are counted only if asked. */
struct sink *stack_counts_new(struct sink *next, struct buffer *out, bool counts_all_stacks);

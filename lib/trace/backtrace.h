// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacks as keys. A place has one frame, so the frames' addresses stand for them. */
#pragma once

#include "trace/event.h"

uint64_t backtrace_hash(const struct backtrace *stack);
bool backtrace_equal(const struct backtrace *a, const struct backtrace *b);

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Refuses regular expressions with which glibc runs out of stack, memory or time. A length limit
 * and base/watchdog.h cannot do that: deep nesting and back-references overflow the stack at once,
 * and a jump out of regcomp, which allocates, corrupts the heap.
 */
#pragma once

#include "base/error.h"

/* It passes other faults, which regcomp will name. */
bool regex_check_limits(const char *source, struct error *err);

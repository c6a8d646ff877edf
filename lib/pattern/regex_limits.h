// SPDX-License-Identifier: GPL-2.0-or-later
/* Refuses the regular expressions with which glibc runs out of stack, memory or time. */
#pragma once

#include "base/error.h"

/* It passes other faults, which regcomp will name. */
bool regex_check_limits(const char *source, struct error *err);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A pattern against a function or point of a trace, where there is no symbol table to ask. */
#pragma once

#include "pattern/pattern.h"
#include "trace/event.h"

/* By its name or its offset. The pattern's @FILE is left to the caller. */
bool reported_matches(const struct pattern *pattern, const struct function *function);

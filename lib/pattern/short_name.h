// SPDX-License-Identifier: GPL-2.0-or-later
/* The short forms of a function's name that debuggers take. For this folder only. */
#pragma once

#include "pattern/pattern.h"

/*
 * As pattern_rank(), for the last components of the name, with and without its template or generic
 * arguments, anonymous namespaces, and the parentheses of a Go receiver.
 */
unsigned short_name_rank(const struct pattern *pattern, const char *name);

// SPDX-License-Identifier: GPL-2.0-or-later
/* A pattern against a reported function or point, which is known only by name and file. */
#pragma once

#include "pattern/pattern.h"
#include "trace/event.h"

bool name_match_function(const struct function *function, const struct pattern *pattern);

// SPDX-License-Identifier: GPL-2.0-or-later
/* What a hit costs the thread that makes it, with its record. */
#pragma once

#include "plan/site.h"

uint64_t hit_cost_ns(const struct site *site);

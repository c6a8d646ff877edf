// SPDX-License-Identifier: GPL-2.0-or-later
/* Warns when the kernel is going to take long to define probes, and what would help. */
#pragma once

#include "base/reporter.h"
#include "plan/site.h"

/* For sites that are about to be defined. */
void wait_notice_report(const struct site *const *sites, size_t count, bool could_jump,
			struct reporter *reporter);
